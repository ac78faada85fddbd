"""Gives a .tflite the metadata that says how to feed an image, and where the labels are."""

import zipfile

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from support.tflite import read_model

NORMALIZATION, AXIS_LABELS = 1, 2


def _encode(inputs, outputs):
    b = flatbuffers.Builder()

    def table(offsets, kind=None):
        """Takes fields by their positions. `kind` is the position and the value of a byte."""
        b.StartObject(8)
        for position, offset in offsets.items():
            b.PrependUOffsetTRelativeSlot(position, offset, 0)
        if kind:
            b.PrependUint8Slot(*kind, 0)
        return b.EndObject()

    def vector(offsets):
        b.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            b.PrependUOffsetTRelative(offset)
        return b.EndVector()

    def describe_input(numbers):
        mean, deviation = (b.CreateNumpyVector(np.array(x, "f4", ndmin=1)) for x in numbers)
        return {4: vector([table({1: table({0: mean, 1: deviation})}, (0, NORMALIZATION))])}

    def describe_output(name):
        return {6: vector([table({0: b.CreateString(name)}, (2, AXIS_LABELS))])}

    ports = [
        vector([table(describe(each) if each else {}) for each in given])
        for describe, given in [(describe_input, inputs), (describe_output, outputs)]
    ]
    b.Finish(table({3: vector([table({2: ports[0], 3: ports[1]})])}), b"M001")
    return b.Output()


def add_metadata(path, inputs, outputs, files=None):
    """An input is a mean and a deviation, and an output the name of its labels; or None."""
    model, entry = read_model(path), schema.MetadataT()
    entry.name, entry.buffer = "TFLITE_METADATA", len(model.buffers)
    model.metadata = [entry]
    model.buffers.append(schema.BufferT())
    model.buffers[-1].data = list(_encode(inputs, outputs))
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    path.write_bytes(builder.Output())
    if files:
        with zipfile.ZipFile(path, "a") as archive:
            for name, content in files.items():
                archive.writestr(name, content)

"""Writes the fuzzers' first inputs from the tests' models: seeds.py FOLDER."""

import io
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from EndToEnd import test_tensorflow_control_flow as flow
from support import operator_grid, quantized_grid, tensorflow_grid
from support.tensorflow import graph, name_outputs, tf
from support.tools import ROOT
from Target.TensorFlow import test_saved_model as saved


def tflite(scratch):
    for name in operator_grid.GRID:
        yield operator_grid.build_model(name).save(scratch).read_bytes()
    for build, dtype, _ in quantized_grid.QUANTIZED_GRID:
        model = quantized_grid.Quantized(dtype)
        yield model.save(scratch, list(build(model))).read_bytes()
    for path in ROOT.glob("examples/**/*.tflite"):
        yield path.read_bytes()


def graphdef(_):
    for name in tensorflow_grid.CASES:
        for dynamic in (False, True):
            yield tensorflow_grid.build_case(name, dynamic)[0].SerializeToString()
    programs = [flow.three_way_merge, flow.control_edges_only, flow.case_of_three]
    programs += [flow.growing_carry, flow.swapped_carries, flow.uneven_array, flow.nested_arrays]
    for build in programs:
        for v2 in (False, True):
            with graph(v2) as g:
                name_outputs(build(*flow.placeholders()))
            yield g.as_graph_def().SerializeToString()
    yield (ROOT / "examples/custom_ops/model.pbtxt").read_bytes()


def save_v1(folder, resource, partitioner):
    with graph(), tf.Session() as session:
        x = tf.placeholder(tf.float32, [None, 4])
        w = tf.get_variable("w", [4, 3], use_resource=resource, partitioner=partitioner)
        session.run(tf.global_variables_initializer())
        tf.saved_model.simple_save(session, str(folder), {"x": x}, {"y": tf.matmul(x, w)})


def savedmodel(scratch):
    save_v1(scratch / "plain", False, None)
    save_v1(scratch / "sliced", True, tf.fixed_size_partitioner(2))
    module = saved.Module()
    for name in ("serve", "other"):
        tf.saved_model.save(module, str(scratch / name), getattr(module, name))
    files = ["saved_model.pb", "variables/variables.index"]
    files.append("variables/variables.data-00000-of-00001")
    for folder in scratch.iterdir():
        yield b"<next file>".join((folder / file).read_bytes() for file in files)


def numpy(_):
    for dtype in ["?", "i1", ">i2", "u4", "i8", "f2", ">f4", "f8", "O", "U2"]:
        x = np.arange(6).astype(dtype)
        for save in (np.save, np.savez, np.savez_compressed):
            for array in (x[0], x[:0], x.reshape(2, 3).T):
                save(file := io.BytesIO(), array)
                yield file.getvalue()


def udo(_):
    text = (ROOT / "examples/custom_ops/udo.json").read_text()
    rules = [[1, "input[0][1] * 2", "max(2, input[0][-1] % 3)"], "ceil_div(input[0] + 1, 2) - 0"]
    parameter = '"scalar_params": [{"name": "k", "data_type": "INT_32"},], /* */ "core_types"'
    yield from (text.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16"))
    yield from (text.replace('"input[0]"', json.dumps(rule)).encode() for rule in rules)
    yield text.replace('"core_types"', parameter).encode()
    per_core = '"static": false, "per_core_data_types": {"CPU": "INT_32", "DSP": "FIXED_8"}'
    yield text.replace('"data_type": "INT_32"', per_core).encode()


def profile(_):
    for pattern in ("profiles/*.json", "test/Conversion/GraphToAccel/Inputs/*.json"):
        yield from (path.read_bytes() for path in ROOT.glob(pattern))


if __name__ == "__main__":
    for reader in (tflite, graphdef, savedmodel, numpy, udo, profile):
        folder = Path(sys.argv[1], reader.__name__)
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            for i, content in enumerate(reader(Path(scratch))):
                (folder / f"seed-{i}").write_bytes(content)

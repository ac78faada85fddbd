"""Each field and enum value of Formats.proto is as in TensorFlow's own descriptors."""

import subprocess

from google.protobuf import descriptor_pb2
from support.tools import ROOT
from tensorflow.core.framework import types_pb2
from tensorflow.core.protobuf import saved_model_pb2, tensor_bundle_pb2

Field = descriptor_pb2.FieldDescriptorProto


def describe(field, type_name):
    # Strings and bytes are the same on the wire and in text.
    kind = Field.TYPE_BYTES if field.type == Field.TYPE_STRING else field.type
    return field.number, field.label, kind, type_name.rpartition(".")[2]


def compare(message, theirs):
    """Returns the number of fields compared."""
    for field in message.field:
        other = theirs.fields_by_name[field.name]
        named = other.message_type or other.enum_type
        assert describe(field, field.type_name) == describe(other, named.name if named else "")
    nested = (
        compare(inner, theirs.nested_types_by_name[inner.name]) for inner in message.nested_type
    )
    return len(message.field) + sum(nested)


def test_formats(tmp_path):
    folder = ROOT / "lib/Target/TensorFlow"
    subprocess.run(["protoc", f"-I{folder}", "-o", tmp_path / "set", "Formats.proto"], check=True)
    [file] = descriptor_pb2.FileDescriptorSet.FromString((tmp_path / "set").read_bytes()).file
    pool = saved_model_pb2.DESCRIPTOR.pool
    assert tensor_bundle_pb2.DESCRIPTOR.pool is pool
    assert (
        sum(
            compare(m, pool.FindMessageTypeByName(f"tensorflow.{m.name}"))
            for m in file.message_type
        )
        > 60
    )
    [data_type] = file.enum_type
    assert {value.name: value.number for value in data_type.value} == dict(
        types_pb2.DataType.items()
    )

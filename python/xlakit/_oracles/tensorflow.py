"""Runs a GraphDef or a SavedModel in TensorFlow, and fetches its nodes' results."""

import os
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

# oneDNN's quantized kernels round differently from TensorFlow's own.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")

import numpy as np
import tensorflow.compat.v1 as tf
from google.protobuf import message, text_format
from numpy.typing import NDArray
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow.python.grappler.tf_optimizer import OptimizeGraph

from .request import Request


def _parse(content: bytes, proto: Any, field: str) -> Any:
    """Returns `proto` if `content`, in binary or as text, gives it its `field`."""
    try:
        proto.ParseFromString(content)
    except message.DecodeError:
        proto.Clear()
    if not getattr(proto, field):
        try:
            text_format.Parse(content.decode(), proto)
        except (text_format.ParseError, UnicodeError):
            return None
    return proto if getattr(proto, field) else None


def _read(path: Path, request: Request) -> Any:
    """Returns a MetaGraphDef. One that is made for a GraphDef has no signature."""
    content = path.read_bytes()
    saved = _parse(content, SavedModel(), "meta_graphs")
    if not saved or not saved.saved_model_schema_version:
        if graph_def := _parse(content, tf.GraphDef(), "node"):
            return tf.MetaGraphDef(graph_def=graph_def)
        raise ValueError("it is no GraphDef or SavedModel; give one as original")
    graphs = {frozenset(each.meta_info_def.tags): each for each in saved.meta_graphs}
    default = next(iter(graphs)) if len(graphs) == 1 else frozenset(["serve"])
    tags, key = frozenset(request.tags) or default, request.signature.name
    if tags not in graphs or key not in graphs[tags].signature_def:
        raise LookupError(f"it has no signature {key!r} under the tags {sorted(tags)}")
    return graphs[tags]


def _inline_calls(meta: Any) -> None:
    """A session can't fetch from inside a function."""
    calls = [node.name for node in meta.graph_def.node if node.op.endswith("PartitionedCall")]
    if not calls:
        return
    # Grappler keeps what this collection names.
    meta.collection_def["train_op"].node_list.value[:] = calls
    config = tf.ConfigProto()
    rewrites = config.graph_options.rewrite_options
    rewrites.optimizers.append("function")
    rewrites.function_optimization = rewrites.AGGRESSIVE
    rewrites.min_graph_nodes = -1
    meta.graph_def.CopyFrom(OptimizeGraph(config, meta))


def _start(meta: Any, checkpoint: Path) -> Any:
    """Returns a session on the CPU that rewrites nothing."""
    for node in meta.graph_def.node:
        node.device = ""
    config = tf.ConfigProto(device_count={"GPU": 0}, allow_soft_placement=True)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with tf.Graph().as_default():
        tf.import_graph_def(meta.graph_def, name="")
        session = tf.Session(config=config)
    saver = meta.saver_def
    if saver.restore_op_name and checkpoint.with_suffix(".index").exists():
        session.run(saver.restore_op_name, {saver.filename_tensor_name: str(checkpoint)})
    return session


def _fetch(session: Any, tensors: list[str], feeds: Any) -> dict[str, Any]:
    """Leaves out those that have no value, as in a branch that is not taken."""
    try:
        return dict(zip(tensors, session.run(tensors, feeds), strict=True))
    except (tf.errors.OpError, ValueError):
        half = len(tensors) // 2
        parts = [tensors[:half], tensors[half:]] if half else []
        return {key: value for part in parts for key, value in _fetch(session, part, feeds).items()}


def _to_array(value: Any) -> NDArray[Any]:
    """A quantized tensor comes as records of one field."""
    array = np.asarray(value)
    return array[array.dtype.names[0]] if array.dtype.names else array


def _evaluate(request: Request) -> dict[str, NDArray[Any]]:
    path = request.path
    if path.is_dir():
        path = min(path.glob("saved_model.pb*"), default=path / "saved_model.pb")
    meta = _read(path, request)
    own_nodes = {node.name for node in meta.graph_def.node}
    _inline_calls(meta)
    session = _start(meta, path.parent / "variables/variables")

    nodes, tensors = defaultdict(list), {}
    for op in session.graph.get_operations():
        # Inlining puts the calls before the names that nodes have in their functions.
        node = op.name if op.name in own_nodes else re.sub(r".*PartitionedCall\w*/", "", op.name)
        for tensor in op.outputs:
            nodes[node].append(tensor.name)
            tensors[tensor.name] = tensors[tensor.name.removesuffix(":0")] = tensor.name

    def describe(name: str) -> tuple[str, list[int | None] | None]:
        tensor = session.graph.get_tensor_by_name(name)
        shape = None if tensor.shape.rank is None else tensor.shape.as_list()
        return tensor.dtype.base_dtype.name.removeprefix("q"), shape

    signature = meta.signature_def[request.signature.name]
    feeds = request.find_inputs(tensors | {key: x.name for key, x in signature.inputs.items()})
    outputs = tensors | {key: x.name for key, x in signature.outputs.items()}
    # If even the outputs can't be had, the cause is worth telling.
    session.run([outputs[x.name] for x in request.signature.outputs if x.name in outputs], feeds)
    found = request.find_values(outputs, nodes, describe)
    values = _fetch(session, sorted(set(found.values())), feeds)
    return {name: _to_array(values[x]) for name, x in found.items() if x in values}


def evaluate(request: Request) -> dict[str, NDArray[Any]]:
    try:
        return _evaluate(request)
    except tf.errors.OpError as error:
        # A session wraps the cause in a stack trace.
        cause = error.__context__ if isinstance(error.__context__, tf.errors.OpError) else error
        raise RuntimeError(cause.message) from None

"""Each TensorFlow op gives TensorFlow's numbers, with static shapes and with dynamic ones."""

import numpy as np
import pytest
from support.tensorflow import check, evaluate, graph, tf
from support.tensorflow_grid import CASES, build_case, raw, reals


@pytest.mark.parametrize("shapes", ["static", "dynamic"])
@pytest.mark.parametrize("name", CASES)
def test_op(name, shapes, tmp_path):
    graph_def, names, feed = build_case(name, shapes == "dynamic")
    check(graph_def, names, [feed], tmp_path)


@pytest.mark.parametrize(
    "name",
    [
        "Conv2D-0",
        "DepthwiseConv2dNative-1",
        "Conv3D-0",
        "MaxPool-0",
        "AvgPool3D-0",
        "DepthToSpace-0",
    ],
)
def test_channels_first(name, tmp_path):
    """TensorFlow runs these only on a GPU, so its answer is that of the NHWC graph."""
    graph_def, names, feed = build_case(name, dynamic=False)
    [expected] = evaluate(graph_def, names, [feed])
    image = feed["x0"] = np.moveaxis(feed["x0"], -1, 1)
    for node in graph_def.node:
        if node.name == "x0":
            node.attr["shape"].shape.CopyFrom(tf.TensorShape(image.shape).as_proto())
        if "data_format" in node.attr:
            node.attr["data_format"].s = b"NCHW" if image.ndim == 4 else b"NCDHW"
        for key in {"strides", "ksize"} & set(node.attr):
            node.attr[key].list.i.insert(1, node.attr[key].list.i.pop())
    check(graph_def, names, [feed], tmp_path, [{"y0": np.moveaxis(expected["y0"], -1, 1)}])


@pytest.mark.parametrize(
    ("layer", "activation"),
    [("Conv2D", "Relu6"), ("DepthwiseConv2dNative", "Elu"), ("MatMul", "LeakyRelu")],
)
def test_fused_by_grappler(layer, activation, tmp_path):
    """The answer is that of the three ops that the fused one stands for."""
    x, weights = (
        (reals(4, 6), reals(6, 6)) if layer == "MatMul" else (reals(1, 5, 5, 6), reals(2, 2, 6, 1))
    )
    window = {} if layer == "MatMul" else {"strides": [1] * 4, "padding": "SAME"}
    with graph() as g:
        y = getattr(raw, layer).__wrapped__(
            tf.placeholder("float32", x.shape, "x"), weights, name="layer", **window
        )
        y = tf.nn.bias_add(y, tf.constant(reals(y.shape[-1]), name="bias"))
        getattr(raw, activation)(features=y, name="y")
    graph_def = g.as_graph_def()
    [expected] = evaluate(graph_def, ["y"], [{"x": x}])
    [node] = [node for node in graph_def.node if node.name == "layer"]
    node.op = f"_Fused{layer}"
    node.input.append("bias")
    node.attr["fused_ops"].list.s.extend([b"BiasAdd", activation.encode()])
    check(graph_def, ["layer"], [{"x": x}], tmp_path, [{"layer": expected["y"]}])

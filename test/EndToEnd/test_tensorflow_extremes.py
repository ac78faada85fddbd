"""Rare attributes and extreme values, with each element judged on its own."""

import numpy as np
import pytest
from support.tensorflow import check_failure, evaluate, graph, name_outputs, out_nodes, save, tf
from support.tools import PATHS, compile_model, run

raw = tf.raw_ops
rng = np.random.default_rng(0)
INF, NAN = np.inf, np.nan
f4, i4 = np.float32, np.int32


class Model:
    def __init__(self):
        self.feed = {}

    def __call__(self, array):
        """Returns a placeholder for `array`, so that nothing is folded."""
        name = f"x{len(self.feed)}"
        self.feed[name] = array = np.asarray(array)
        return tf.placeholder(array.dtype, array.shape, name)


def attributes(fed):
    values = np.append(rng.normal(size=99) * 10.0 ** rng.integers(-6, 4, 99), [INF, NAN, -0.0])
    for source, target in [
        ("f4", tf.bfloat16),
        ("f4", tf.half),
        ("f8", tf.float32),
        ("f8", tf.bfloat16),
    ]:
        yield tf.cast(
            raw.Cast(x=fed(values.astype(source)), DstT=target, Truncate=True),
            "float32",
        )
    stored = raw.QuantizeV2(input=fed(rng.random(9, "f4")), min_range=0, max_range=1, T=tf.quint8)
    yield tf.cast(raw.Dequantize.__wrapped__(*stored, dtype=tf.bfloat16), "float32")
    for op in (raw.Equal, raw.NotEqual):
        yield op(x=fed(i4([1, 2])), y=fed(i4([1, 2, 3])), incompatible_shape_error=False)
    x, updates = fed(rng.random((3, 2), "f4")), fed(rng.random((4, 2), "f4"))
    bad = {"indices": fed(i4([[2], [3], [-1], [0]])), "bad_indices_policy": "IGNORE"}
    yield raw.GatherNd(params=x, **bad)
    yield raw.ScatterNd(updates=updates, shape=[3, 2], **bad)
    yield raw.TensorScatterAdd(tensor=x, updates=updates, **bad)


def formulas(fed):
    logits = fed(f4([[1, -INF, 2], [-INF, 0, 1], [1e30, 0, -1e30]]))
    yield raw.SparseSoftmaxCrossEntropyWithLogits(features=logits, labels=fed(i4([0, 0, 2])))
    yield raw.SoftmaxCrossEntropyWithLogits(features=logits, labels=fed(np.eye(3, dtype="f4")))
    yield raw.InTopKV2(predictions=fed(f4([[1, 2]] * 3)), targets=fed(i4([-1, 1, 2])), k=1)
    ends = fed(f4([-INF, -3e38, -80, -1, 1e-30, 80, 3e38, INF, NAN]))
    yield [op(features=ends) for op in (raw.Softsign, raw.Softplus, raw.Selu)]
    yield raw.Erfc(x=fed(f4([-9, 3, 6, 9])))
    for bounds in [(-2e9, 2e9, 7e8), (2e9, -2e9, -1e9), (-7, 8, 5), (7, -9, -5), (4, 4, -2)]:
        yield raw.Range.__wrapped__(*(fed(i4(x)) for x in bounds))
    yield raw.LinSpace(start=fed(f4(-1e9)), stop=fed(f4(0.1)), num=3)
    yield raw.Roll(input=fed(i4([1, 2, 3])), shift=fed(i4(1 - (1 << 31))), axis=0)
    yield raw.SegmentMax(data=fed(f4([-INF, 1])), segment_ids=fed(i4([0, 2])))
    image = fed(rng.integers(-128, -100, (1, 3, 3, 1), "i1"))
    window = {"strides": [1] * 4, "explicit_paddings": [0, 0, 1, 1, 1, 1, 0, 0]}
    yield raw.MaxPool(input=image, ksize=[1, 2, 2, 1], padding="EXPLICIT", **window)
    weights = -np.ones((2, 2, 1), "i4")
    yield tf.nn.dilation2d(tf.cast(image, "int32"), weights, [1] * 4, [1] * 4, "SAME")
    depths = rng.random((1, 23, 10, 2), "f4")
    depths[0, 4, 5, 0], depths[0, 22, 0, 1] = NAN, INF
    for size, align in [([5, 5], False), ([1, 31], False), ([3, 1], True), ([2, 4], True)]:
        yield raw.ResizeArea(images=fed(depths), size=size, align_corners=align)
    for values in (f4([0, NAN, 2, -0.0, NAN, INF, 2, 0]), rng.integers(-99, 99, 999), i4([])):
        yield raw.UniqueWithCounts(x=fed(values))
        yield raw.ListDiff(x=fed(values), y=fed(np.tile(values[1:4], 20)))
    # tf.tensordot finds its axes this way, and they must be constants.
    rest = raw.ListDiff(x=[0, 1, 2], y=[1])[0]
    yield tf.transpose(fed(rng.random((2, 3, 4))), tf.concat([rest, [1]], 0))


def compare(build, folder, oracle=None, tolerance=2e-6):
    def make(each):
        with graph() as g:
            names = name_outputs(list(each(fed := Model())))
        return g.as_graph_def(), names, fed.feed

    graph_def, names, feed = make(build)
    reference, _, given = make(oracle) if oracle else (graph_def, names, feed)
    [expected] = evaluate(reference, names, [given])
    for flags in PATHS.values():
        compiled = compile_model(save(graph_def, folder), folder, *flags, *out_nodes(names))
        for name, actual in run(compiled, folder, feed).items():
            assert actual.shape == expected[name].shape, name
            exact = actual.dtype.kind != "f"
            np.testing.assert_allclose(
                actual, expected[name], 0 if exact else tolerance, 0, True, name
            )


@pytest.mark.parametrize("build", [attributes, formulas])
def test_as_in_tensorflow(build, tmp_path):
    compare(build, tmp_path)


def test_no_digits_are_lost_on_the_way(tmp_path):
    """The oracle computes in a wider type, since TensorFlow's own kernels stall or overflow."""

    def build(fed, dtype="f2"):
        ones, ids = fed(np.ones(5000, dtype)), fed(np.zeros(5000, "i4"))
        large = fed(np.array([[[[300, 400]]]], dtype))
        yield raw.SegmentSum(data=ones, segment_ids=ids)
        yield raw.SegmentMean(data=ones * 20, segment_ids=ids)
        yield raw.EuclideanNorm(input=large, axis=3)
        yield raw.LRN(input=large, depth_radius=1)

    compare(build, tmp_path, lambda fed: build(fed, "f4"), 1e-3)


def test_batch_norm_far_from_zero(tmp_path):
    x = f4(1e5) + rng.random((1, 2, 2, 1), "f4")
    with graph() as g:
        given = tf.placeholder(tf.float32, x.shape, "x")
        y = tf.nn.fused_batch_norm(given, [1.0], [0.0], [1e5], [0.3], 1e-3, is_training=False)[0]
        name_outputs(y)
    actual = run(save(g.as_graph_def(), tmp_path), tmp_path, {"x": x}, "--out-node", "y0")["y0"]
    np.testing.assert_allclose(actual, (x.astype("f8") - 1e5) / np.sqrt(0.301), 1e-6)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda fed: tf.range(*(fed(f4(x)) for x in (-3e38, 3e38, 1e38))), "too many elements"),
        (lambda fed: tf.range(*(fed(i4(x)) for x in (3, 2, 5))), "the step must lead"),
        (lambda fed: tf.sparse_to_dense(fed(i4([[1, 0], [0, 1]])), [2, 2], 1), "must be sorted"),
    ],
)
def test_fails_as_in_tensorflow(build, message, tmp_path):
    with graph() as g:
        names = name_outputs(build(fed := Model()))
    check_failure(g.as_graph_def(), names, fed.feed, tmp_path, message)

"""Winograd's form must not show: each output is held to the size of its own window."""

import numpy as np
import pytest
from support.mlir import Program, constant, type_of
from support.tools import call

CHANNELS, COLUMNS = 67, 70
RNG = np.random.default_rng(0)
TRAINED = RNG.standard_normal((COLUMNS, 3, 3, CHANNELS), "f4")


def convolve(image, weights):
    padded = np.pad(image.astype("f8"), [(0, 0), (1, 1), (1, 1), (0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))
    with np.errstate(invalid="ignore"):
        return np.einsum("nhwcyx,oyxc->nhwo", windows, weights.astype("f8"))


def make_layer(folder, weights, shape):
    image, result = type_of(np.empty(shape, "f4")), type_of(np.empty((*shape[:3], COLUMNS), "f4"))
    text = f"""func.func @main(%x: {image}) -> {result} {{
      %w = {constant(weights)}
      %y = graph.conv2d %x, %w same : ({image}, {type_of(weights)}) -> {result}
      return %y : {result}
    }}"""
    program = Program(text, folder, [])
    profile = call("xla-run", program.compiled, "--fill-mode", "zeros", "--profile").stdout
    return program, "to_winograd" in profile


def make_images(size):
    """One batch, with a hazard in each image."""
    images = RNG.standard_normal((9, size, size + 1, CHANNELS), "f4")
    plain, hole, faint, point, nan, infinite, huge, sparse, edge = images
    hole[2:7, 1:6] = 0
    faint[:, 3:] *= 1e-7
    point[3, 3, 5] = 1e9
    nan[3, 4, 60] = np.nan
    infinite[5, 1, 0] = -np.inf
    huge[:] *= 1e36
    sparse[RNG.random(sparse.shape) > 0.002] = 0
    edge[-2:], edge[:, -2:] = 0, 0
    assert plain.all()
    return images


@pytest.mark.parametrize("size", [7, 14])
@pytest.mark.parametrize("positive", [False, True])
def test_hazards_stay_in_their_windows(size, positive, tmp_path):
    images, weights = make_images(size), TRAINED
    if positive:
        images, weights = abs(images), abs(weights) / 100
    program, uses_winograd = make_layer(tmp_path, weights, images.shape)
    assert uses_winograd
    actual, expected = program(images), convolve(images, weights)
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(actual[~finite], expected[~finite])
    terms = convolve(abs(images), abs(weights))[finite]
    assert (terms == 0).any()
    assert (abs(actual[finite] - expected[finite]) <= 1e-5 * terms).all()


def pruned():
    return TRAINED * (RNG.random(TRAINED.shape) < 0.2)


def causal():
    return TRAINED * (np.arange(9).reshape(3, 3, 1) < 8)


def blind():
    """One column ignores some channels that the others read."""
    weights = TRAINED.copy()
    weights[5, ..., :10] *= 1e-9
    return weights


@pytest.mark.parametrize("make", [pruned, causal, blind])
def test_weights_that_ignore_inputs(make, tmp_path):
    weights, image = make(), np.zeros((1, 14, 15, CHANNELS), "f4")
    image[0, ::2, ::3, :10] = RNG.uniform(1, 2, (7, 5, 10))
    actual = make_layer(tmp_path, weights, image.shape)[0](image)
    assert (
        abs(actual - convolve(image, weights)) <= 1e-5 * convolve(abs(image), abs(weights))
    ).all()


def test_counts_are_exact(tmp_path):
    weights = RNG.integers(1, 10, TRAINED.shape).astype("f4")
    mask = (RNG.random((1, 14, 15, CHANNELS)) < 0.7).astype("f4")
    actual = make_layer(tmp_path, weights, mask.shape)[0](mask)
    np.testing.assert_array_equal(actual, convolve(mask, weights))


def test_dead_channels_keep_the_fast_form(tmp_path):
    weights, image = TRAINED.copy(), RNG.standard_normal((1, 14, 15, CHANNELS), "f4")
    weights[:9] *= 1e-20
    weights[..., :9] *= 1e-12
    weights[..., 9] = weights[9] = 0
    # Only what the weights let through may count.
    image[..., :10] *= 1e4
    image[0, 4:9, 4:9, 10:] = 0
    image[0, 0, 0, 9] = 3e38
    program, uses_winograd = make_layer(tmp_path, weights, image.shape)
    assert uses_winograd
    error = abs(program(image) - convolve(image, weights))
    assert (error <= 1e-5 * convolve(abs(image), abs(weights))).all()

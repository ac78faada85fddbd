"""The numbers that inputs hold. Each kind takes a generator and a shape."""

import numpy as np


def whole(rng, shape):
    """Sums of these are exact in any order, so most results must match to the bit."""
    most = rng.choice([2, 2, 9])
    return rng.integers(-most, most + 1, shape)


def ties(rng, shape):
    return rng.choice(rng.integers(-3, 4, 2), shape)


def zeros(rng, shape):
    return np.zeros(shape)


def patches(rng, shape, choices):
    """Returns one choice for each block of 4 by 4 pixels, or along a vector, of 4 elements."""
    axes = range(len(shape))[-3:-1] or range(len(shape))
    sizes = [-(-n // 4) if axis in axes else 1 for axis, n in enumerate(shape)]
    blocks = rng.choice(choices, sizes)
    for axis in axes:
        blocks = blocks.take(np.arange(shape[axis]) // 4, axis)
    return blocks


def sparse(rng, shape):
    return whole(rng, shape) * (rng.random(shape) < 0.1)


def mask(rng, shape):
    return np.ones(shape) * patches(rng, shape, [0, 0, 1])


def reals(rng, shape):
    return rng.normal(size=shape) * rng.choice([0.3, 1, 1, 10, 60])


def positive(rng, shape):
    return abs(reals(rng, shape))


def uneven(rng, shape):
    """Silent, quiet and loud regions, side by side."""
    return rng.choice([reals, positive])(rng, shape) * patches(rng, shape, [0, 1e-4, 1, 1e4])


def spread(rng, shape):
    """From the least normal float to nearly the largest, or at one end of that range."""
    low, high = rng.choice([(-37.9, 38.5), (-37.9, -18), (-12, -2), (2, 12), (18, 38.5)])
    return rng.choice([-1, 1, 1], shape) * 10 ** rng.uniform(low, high, shape)


WHOLE = [whole, whole, whole, whole, ties, ties, sparse, sparse, mask, zeros]
REAL = [reals, reals, reals, positive, uneven, uneven, spread, spread, mask, sparse]

"""Bounds on how far each element that a path computes may lie from NumPy's float64.

A bound has the shape of its value and one more axis, with an entry for each of `PATHS`, or one
for all. It is 0 where the element must be exact, and NaN where nothing is known of it.
"""

import numpy as np

PATHS = ["O0", "tuned", "vulkan", "export"]
FLOAT32 = np.finfo("f4")
EPSILON, TINY, HUGE = float(FLOAT32.eps), float(FLOAT32.tiny), float(FLOAT32.max)
# Whole numbers whose magnitudes add up to less than this have an exact sum, in any order.
MAX_WHOLE = 2**23


def everywhere(bound):
    return np.asarray(bound)[..., None]


def only(path, bound):
    return np.where(np.array(PATHS) == path, everywhere(bound), 0)


def unknown(mask):
    return np.where(mask, np.nan, 0)


def magnitude(array):
    """An infinity or a NaN is exact or unknown, and so counts as 0."""
    return np.where(np.isfinite(array), abs(array), 0)


def distance(a, b):
    gap = abs(a - b)
    return np.where((a == b) | (np.isnan(a) & np.isnan(b)), 0, gap + 0 * gap)


def each_path(compute, *bounds):
    count = max(bound.shape[-1] for bound in bounds)
    columns = [compute(*(x[..., path % x.shape[-1]] for x in bounds)) for path in range(count)]
    return np.stack(columns, -1)


def monotone(compute, *values):
    """Returns the result and its bound, for a function that never falls or else never rises."""
    result = np.asarray(compute(*(x.array for x in values)), "f8")

    def bound(*errors):
        if not any(error.any() for error in errors):
            return np.zeros(result.shape)
        pairs = [(x.array, np.nan_to_num(error)) for x, error in zip(values, errors, strict=True)]
        low, high = (compute(*(x + side * error for x, error in pairs)) for side in (-1, 1))
        is_lost = np.isnan(compute(*(1 + 0 * error for error in errors)))
        return np.maximum(distance(low, result), distance(high, result)) + unknown(is_lost)

    return result, each_path(bound, *(x.error for x in values))


def may_be_zero(x):
    """Holds where the sign of `x` is in doubt. That of a zero is never promised."""
    return everywhere(abs(x.array)) <= x.error


def may_tie(a, b):
    """Holds where the bounds do not decide how `a` compares with `b`."""
    error = a.error + b.error
    return np.isnan(error) | ((error > 0) & (everywhere(abs(a.array - b.array)) <= error))


def is_fractional(x):
    return everywhere(magnitude(x.array) % 1 != 0) | (x.error != 0)


def accumulation(terms, count, is_inexact):
    """Bounds the rounding of a sum in any order. `terms` is the sum of its terms' magnitudes."""
    rounding = (count + 2) * (EPSILON / 2 * terms + TINY * (terms > 0))
    return rounding * is_inexact + unknown(terms > HUGE / 2)


def summed(compute, count, *values):
    """Returns the result and its bound, where each result is a sum of up to `count` elements."""
    result = compute(*(x.array for x in values))
    carried = each_path(compute, *(x.error for x in values))
    terms = everywhere(compute(*(magnitude(x.array) for x in values))) + carried
    fractions = each_path(compute, *(1.0 * is_fractional(x) for x in values))
    if values[0].element.dtype[0] != "f":
        return result, carried
    return result, carried + accumulation(terms, count, (fractions > 0) | (terms >= MAX_WHOLE))


def multiplied(compute, a, b):
    """For a `compute` that is linear in each operand, returns its terms and what they carry."""
    sizes = magnitude(a.array), magnitude(b.array)
    terms = everywhere(compute(*sizes))
    if a.is_exact and b.is_exact:
        return terms, np.zeros(terms.shape)

    def bound(error_a, error_b):
        carried = compute(error_a, sizes[1] + error_b)
        if error_b.any():
            carried += compute(sizes[0], error_b)
        # The sign of what is nearly zero would choose between infinities.
        for x, y, error, order in (a, b, error_b, 1), (b, a, error_a, -1):
            if not x.is_finite and error.any():
                masks = 1.0 * np.isinf(x.array), 1.0 * ((error > 0) & (abs(y.array) <= error))
                carried += unknown(compute(*masks[::order]) > 0)
        return carried

    carried = each_path(bound, a.error, b.error)
    return terms + carried, carried


def round_to_float(result, error, ulps, dtype):
    """Adds an op's own rounding. With 0 `ulps` it rounds correctly, and so may be exact."""
    limits, size = np.finfo(dtype), everywhere(magnitude(result))
    epsilon, tiny, huge = float(limits.eps), float(limits.tiny), float(limits.max)
    error = np.where(everywhere(np.isfinite(result)), error, 0 * error)
    reach = size + error
    is_exact = (error == 0) & (ulps == 0) & (size.astype(dtype) == size)
    error = error + max(ulps, 0.5) * epsilon * reach * ~is_exact
    # What is too small to be normal may become zero, and so may a function's result near that.
    least = tiny * max(ulps, 1) if dtype == "f4" else float(limits.smallest_subnormal)
    error = error + least * ((reach > 0) & (size - error < max(least, tiny)))
    overflows = size - error > huge
    error = np.where(overflows, 0, error + unknown(size + error > huge))
    return np.where(size[..., 0] > huge, np.copysign(np.inf, result), result), error


def round_to_grid(result, error, element):
    """Kernels scale in their own ways, so a result that is very near a tie may go either way."""
    reach = np.nan_to_num(error) + 1e-3 * element.scale
    low, middle, high = (
        element.load(element.store(everywhere(result) + side * reach)) for side in (-1, 0, 1)
    )
    return np.maximum(high - middle, middle - low) + 0 * error

"""What the grid is written with."""

import numpy as np

from support.tflite import Model

# Each value adds its operators to a Model.
GRID = {}
rng = np.random.default_rng(0)


def reals(*shape, low=-3, high=3):
    return np.asarray(rng.uniform(low, high, shape), np.float32)


def integers(*shape, low=-9, high=9, dtype="i4"):
    return np.asarray(rng.integers(low, high, shape, endpoint=True), dtype)


def bools(*shape):
    return np.asarray(rng.random(shape) < 0.5)


def i32(*values):
    return np.array(values, np.int32)


class Fed:
    """An operand that is an input of the model, not a constant."""

    def __init__(self, array, quantization=None):
        self.array, self.quantization = array, quantization


def register(name, build):
    GRID[f"{name}-{sum(key.startswith(name + '-') for key in GRID)}"] = build


def case(code, operands, table=None, kernels="BUILTIN_REF", **settings):
    first = next(x for x in operands if isinstance(x, Fed))
    settings.setdefault("dtype", first.array.dtype)

    def build(m):
        tensors = [
            m.input(x.array, None, x.quantization) if isinstance(x, Fed) else x for x in operands
        ]
        m.kernels = kernels
        m.op(code, tensors, table, **settings)

    register(code, build)


def build_model(name):
    model = Model()
    GRID[name](model)
    return model

"""A quantized function is a lookup, whose last lanes may fill no whole register."""

import numpy as np
from support.mlir import Program

SIZES = [27, 28, 75]


def test_lookups_with_odd_tails(tmp_path):
    types = [f"tensor<{size}x!quant.uniform<i8:f32, 0.125>>" for size in SIZES]
    text = "".join(
        f"%a{i} = graph.clamp %x{i} min 0.0 max 6.0 : {t}\n"
        f"%b{i} = graph.elu %a{i} : {t}\n"
        f"%c{i} = graph.tanh %b{i} : {t}\n"
        for i, t in enumerate(types)
    )
    arguments, results = ", ".join(f"%x{i}: {t}" for i, t in enumerate(types)), ", ".join(types)
    text = f"func.func @main({arguments}) -> ({results}) {{{text}return %c0, %c1, %c2 : {results}}}"
    inputs = [np.arange(-9, size - 9, dtype="i1") for size in SIZES]
    for x, y in zip(inputs, Program(text, tmp_path, [])(*inputs), strict=True):
        np.testing.assert_array_equal(y, np.round(8 * np.tanh(np.clip(x / 8, 0, 6))))

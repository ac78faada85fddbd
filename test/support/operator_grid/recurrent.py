"""Layers with a variable tensor as their state."""

from functools import partial

import numpy as np

from support.operator_grid.cases import reals, register
from support.operator_grid.layers import quantized_weights
from support.tflite import RELU, RELU6, TANH, options

BATCH, STEPS, FEATURES, CELLS = 2, 5, 7, 6


def small(m, *shape, hybrid=False):
    """The same weights each time that a model is built."""
    values = np.random.default_rng(len(m.graph.tensors)).uniform(-0.6, 0.6, shape).astype("f4")
    return quantized_weights(m, values) if hybrid else m.constant(values)


def lstm_weights(m, extras):
    """Returns the 17 tensors of a direction, and its states."""
    outputs, hybrid = 4 if "projection" in extras else CELLS, "hybrid" in extras

    def gates(count, *shape, hybrid=hybrid):
        return [
            -1 if i == 0 and "coupled" in extras else small(m, *shape, hybrid=hybrid)
            for i in range(count)
        ]

    tensors = gates(4, CELLS, FEATURES) + gates(4, CELLS, outputs)
    tensors += gates(3, CELLS) if "peepholes" in extras else [-1] * 3
    tensors += gates(4, CELLS, hybrid=False)
    tensors += (
        [small(m, 4, CELLS, hybrid=hybrid), small(m, 4)] if "projection" in extras else [-1, -1]
    )
    states = [m.variable("f4", (BATCH, outputs)), m.variable("f4", (BATCH, CELLS))]
    return tensors, states + (gates(4, CELLS, hybrid=False) if "norms" in extras else [])


def lstm(m, x, code, table, extras):
    fed = m.input(x)
    tensors, rest = lstm_weights(m, extras)
    if code == "BIDIRECTIONAL_SEQUENCE_LSTM":
        backward, states = lstm_weights(m, extras)
        operands = [fed, *tensors, *backward, *rest, *states, *[-1] * 9]
        m.op(code, operands, table, count=1 if table.mergeOutputs else 2)
    else:
        m.op(code, [fed, *tensors, *rest], table)


def rnn(m, x, code, table, hybrid=False):
    def direction():
        weights = [small(m, CELLS, depth, hybrid=hybrid) for depth in (FEATURES, CELLS)]
        return [*weights, small(m, CELLS), m.variable("f4", (BATCH, CELLS))]

    operands, both = [m.input(x), *direction()], code.startswith("BI")
    count = 2 if both and not table.mergeOutputs else 1
    m.op(code, operands + ([*direction(), -1, -1, -1] if both else []), table, count=count)


def svdf(m, x, table, hybrid):
    weights = [small(m, CELLS, depth, hybrid=hybrid) for depth in (FEATURES, 4)]
    m.op(
        "SVDF",
        [m.input(x), *weights, small(m, CELLS // table.rank), m.variable("f4", (BATCH, CELLS * 4))],
        table,
    )


def add_recurrent():
    def add(build, code, kind, *arguments, **fields):
        table = options(kind, **{"fusedActivationFunction": TANH} | fields)
        steps = (STEPS, BATCH) if getattr(table, "timeMajor", False) else (BATCH, STEPS)
        x = reals(*(steps if "SEQUENCE" in code else [BATCH]), FEATURES)
        register(code, lambda m: build(m, x, code, table, *arguments))

    for extras, fields in [
        ("", {}),
        ("coupled peepholes", {"timeMajor": True, "cellClip": 0.5}),
        ("peepholes projection norms", {"projClip": 0.3, "fusedActivationFunction": RELU6}),
        ("hybrid projection", {"asymmetricQuantizeInputs": True}),
    ]:
        add(lstm, "UNIDIRECTIONAL_SEQUENCE_LSTM", "UnidirectionalSequenceLSTM", extras, **fields)
    for extras in ("", "coupled projection norms", "hybrid peepholes"):
        add(lstm, "LSTM", "LSTM", extras)
    for flag in (False, True):
        both = {"timeMajor": flag, "mergeOutputs": flag}
        add(
            lstm,
            "BIDIRECTIONAL_SEQUENCE_LSTM",
            "BidirectionalSequenceLSTM",
            "peepholes" * flag,
            **both,
        )
        add(rnn, "BIDIRECTIONAL_SEQUENCE_RNN", "BidirectionalSequenceRNN", **both)
        add(rnn, "UNIDIRECTIONAL_SEQUENCE_RNN", "SequenceRNN", flag, timeMajor=flag)
        add(rnn, "RNN", "RNN", flag, fusedActivationFunction=RELU)
        table = options("SVDF", rank=1 + flag, fusedActivationFunction=RELU * flag)
        register("SVDF", partial(svdf, x=reals(BATCH, FEATURES), table=table, hybrid=flag))
    add(
        rnn,
        "BIDIRECTIONAL_SEQUENCE_RNN",
        "BidirectionalSequenceRNN",
        True,
        asymmetricQuantizeInputs=True,
    )

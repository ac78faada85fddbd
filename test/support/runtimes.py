"""Runs a .tflite in each runtime that users have, in a process that the runtime may abort."""

import functools
import multiprocessing
import os
import re
import signal
import tempfile
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

from support.tools import assert_matches

LITERT, TENSORFLOW, MICRO = RUNTIMES = ("LiteRT", "TensorFlow", "TFLite Micro")


class RunError(Exception):
    """The runtime refused the model, or its inputs."""


class AbortError(RunError):
    """The runtime ended its process."""


def interpret(interpreter, feeds, runs):
    for tensor in interpreter.get_input_details():
        if (shape := feeds[tensor["name"]].shape) != tuple(tensor["shape"]):
            interpreter.resize_tensor_input(tensor["index"], shape)
    interpreter.allocate_tensors()
    for _ in range(runs):
        for tensor in interpreter.get_input_details():
            interpreter.set_tensor(tensor["index"], feeds[tensor["name"]])
        interpreter.invoke()
    return {x["name"]: interpreter.get_tensor(x["index"]) for x in interpreter.get_output_details()}


def run_micro(path, feeds, runs):
    from tflite_micro.python.tflite_micro import runtime

    graph = schema.Model.GetRootAs(path.read_bytes()).Subgraphs(0)
    inputs = [graph.Tensors(graph.Inputs(i)) for i in range(graph.InputsLength())]
    outputs = [graph.Tensors(graph.Outputs(i)) for i in range(graph.OutputsLength())]
    micro = runtime.Interpreter.from_bytes(path.read_bytes(), arena_size=1 << 26)
    for _ in range(runs):
        for i, tensor in enumerate(inputs):
            micro.set_input(feeds[tensor.Name().decode()], i)
        micro.invoke()
    return {x.Name().decode(): np.array(micro.get_output(i)) for i, x in enumerate(outputs)}


def work(runtime, path, feeds, runs):
    # A runtime may also hang.
    signal.alarm(30)
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        os.dup2(log.fileno(), 2)
        try:
            if runtime == MICRO:
                return run_micro(path, feeds, runs)
            if runtime == LITERT:
                return interpret(Interpreter(str(path)), feeds, runs)
            from tensorflow.lite.python import interpreter

            return interpret(interpreter.Interpreter(str(path)), feeds, runs)
        except (RuntimeError, ValueError) as error:
            # TFLite Micro only prints the cause.
            log.seek(0)
            raise RunError(f"{runtime}: {error} {log.read() * (runtime == MICRO)}") from None
        finally:
            signal.alarm(0)


@functools.cache
def get_worker():
    """After an abort, the next one is forked with TensorFlow already imported."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tensorflow"])
    return ProcessPoolExecutor(1, context)


def run_in(runtime, path, feeds, runs=1):
    """Returns the outputs by name, from the runtime's default kernels."""
    try:
        return get_worker().submit(work, runtime, path, feeds, runs).result()
    except BrokenProcessPool:
        get_worker.cache_clear()
        raise AbortError(f"{runtime} aborted") from None


def is_static(path):
    """TFLite Micro resizes no tensor."""
    graphs = schema.ModelT.InitFromPackedBuf(path.read_bytes()).subgraphs
    return all(x.shapeSignature is None for graph in graphs for x in graph.tensors)


def run_in_others(path, feeds, has_empty_output):
    """Yields the outputs of TensorFlow's interpreter, and of TFLite Micro if it has the kernels."""
    try:
        yield run_in(TENSORFLOW, path, feeds)
    except RunError as error:
        # Its XNNPACK takes no slice that turns out empty.
        if not (has_empty_output and "XNNPack" in str(error) and not is_static(path)):
            raise
    try:
        # It takes a size of 0 for a dynamic one.
        if is_static(path) and not has_empty_output:
            yield run_in(MICRO, path, feeds)
    except RunError as error:
        if not re.search(r"Didn't find op|Non-constant|\btypes?\b", str(error), re.I):
            raise


def assert_runs_where_it_did(original, exported, feeds, expected, runs, tolerance):
    """Each runtime that gives the `expected` outputs for a .tflite does so for its export."""

    def check(runtime, path):
        actual = run_in(runtime, path, feeds, runs)
        for name, array in expected.items():
            assert_matches(actual[name], array, tolerance)

    for runtime in RUNTIMES if is_static(exported) else (LITERT, TENSORFLOW):
        try:
            check(runtime, original)
        except (RunError, AssertionError):
            continue
        check(runtime, exported)

"""The runners that xlakit is timed beside, each on its documented path from a .tflite.

As a command, it prepares one model for one peer: peers.py PEER MODEL OUTPUT.
"""

import hashlib
import importlib.metadata
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import harness
from ai_edge_litert.interpreter import Interpreter
from harness import Array

TOOLS = Path(sys.executable).parent
IREE_FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-opt-level=O2",
    "--iree-opt-data-tiling",
]


@dataclass
class Runner:
    """A model with its inputs bound."""

    run: Callable[[], object]
    get_outputs: Callable[[], list[Array]]


def load_litert(model: Path, inputs: Sequence[Array], threads: int, **options: Any) -> Runner:
    interpreter = Interpreter(str(model), num_threads=threads, **options)
    interpreter.allocate_tensors()
    for tensor, array in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(tensor["index"], array)
    outputs = [tensor["index"] for tensor in interpreter.get_output_details()]
    return Runner(interpreter.invoke, lambda: [interpreter.get_tensor(i) for i in outputs])


def copy_model(model: Path, output: Path) -> None:
    shutil.copyfile(model, output)


def load_openvino(model: Path, inputs: Sequence[Array], threads: int) -> Runner:
    # Importing its converter, which is not needed, would send usage statistics.
    sys.modules.setdefault("openvino.tools.ovc", ModuleType("ovc"))
    import openvino

    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        # Where a CPU has bfloat16, that is the default for float32 layers.
        "INFERENCE_PRECISION_HINT": "f32",
    }
    core = openvino.Core()
    graph = core.read_model(model)
    graph.reshape({i: list(array.shape) for i, array in enumerate(inputs)})
    request = core.compile_model(graph, "CPU", settings).create_infer_request()
    for tensor, array in zip(request.input_tensors, inputs, strict=True):
        tensor.data[...] = array
    return Runner(
        lambda: request.infer(share_outputs=True),
        lambda: [tensor.data.copy() for tensor in request.output_tensors],
    )


def convert_to_onnx(model: Path, output: Path) -> None:
    command = [sys.executable, "-m", "tf2onnx.convert", "--tflite", str(model), "--opset", "18"]
    subprocess.run([*command, "--output", output], check=True)


def load_onnx_runtime(model: Path, inputs: Sequence[Array], threads: int) -> Runner:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    feeds = {port.name: array for port, array in zip(session.get_inputs(), inputs, strict=True)}
    return Runner(lambda: session.run(None, feeds), lambda: list(session.run(None, feeds)))


def compile_with_iree(model: Path, output: Path, flags: Sequence[str] = IREE_FLAGS) -> float:
    with tempfile.NamedTemporaryFile(suffix=".mlirbc") as tosa:
        subprocess.run([TOOLS / "tosa-converter-for-tflite", model, "-o", tosa.name], check=True)
        start = time.perf_counter()
        subprocess.run([TOOLS / "iree-compile", tosa.name, *flags, "-o", output], check=True)
        return time.perf_counter() - start


def load_iree(model: Path, inputs: Sequence[Array], threads: int) -> Runner:
    import iree.runtime as iree

    iree.flags.parse_flags(f"--task_topology_group_count={threads}")
    # Not get_driver, whose cache would keep the first thread count.
    driver = iree._binding.create_hal_driver("local-sync" if threads == 1 else "local-task")
    config = iree.Config(device=driver.create_default_device())
    module = iree.load_vm_module(iree.VmModule.mmap(config.vm_instance, str(model)), config)
    arrays = [iree.asdevicearray(config.device, array) for array in inputs]
    main = module.main

    def get_outputs() -> list[Array]:
        results = main(*arrays)
        # Copies, since a view that outlives the device crashes when it is freed.
        return [x.to_host().copy() for x in (results if isinstance(results, tuple) else [results])]

    return Runner(lambda: main(*arrays), get_outputs)


def compile_with_tvm(model: Path, output: Path) -> float:
    """With its default pipeline. Tuning is how it gets fast, but takes hours for each model."""
    import tflite
    import tvm
    from tvm.relax.frontend.tflite import from_tflite

    start = time.perf_counter()
    module = from_tflite(tflite.Model.GetRootAsModel(model.read_bytes(), 0))
    target = tvm.target.Target({"kind": "llvm", "mcpu": tvm.target.codegen.llvm_get_system_cpu()})
    pipeline = tvm.relax.get_default_pipeline(target)
    tvm.compile(module, target, relax_pipeline=pipeline).export_library(str(output))
    return time.perf_counter() - start


def load_tvm(model: Path, inputs: Sequence[Array], threads: int) -> Runner:
    # It would pin this thread to a core, and with it the threads of the other runners.
    os.environ["TVM_BIND_THREADS"] = "0"
    import tvm

    tvm.get_global_func("runtime.config_threadpool")(1, threads)
    main = tvm.relax.VirtualMachine(tvm.runtime.load_module(str(model)), tvm.cpu())["main"]
    arrays = [tvm.runtime.tensor(array) for array in inputs]

    def get_outputs() -> list[Array]:
        results = main(*arrays)
        return [x.numpy() for x in ([results] if hasattr(results, "numpy") else results)]

    return Runner(lambda: main(*arrays), get_outputs)


@dataclass
class Peer:
    package: str
    suffix: str
    # Returns the seconds that compiling took, if it compiles.
    convert: Callable[[Path, Path], float | None]
    load: Callable[[Path, Sequence[Array], int], Runner]


PEERS = {
    "IREE": Peer("iree-base-compiler", ".vmfb", compile_with_iree, load_iree),
    "ONNXRuntime": Peer("onnxruntime", ".onnx", convert_to_onnx, load_onnx_runtime),
    "OpenVINO": Peer("openvino", ".tflite", copy_model, load_openvino),
    "TVM": Peer("apache-tvm", ".so", compile_with_tvm, load_tvm),
}


def prepare(name: str, model: Path) -> tuple[Path | None, float | None]:
    """Returns the peer's form of `model`, if it can import it, and its compile time.

    Both are cached, with a log beside them, since some take minutes.
    """
    peer = PEERS[name]
    recipe = [importlib.metadata.version(peer.package), *IREE_FLAGS, harness.describe_machine()]
    key = hashlib.sha256(model.read_bytes() + str(recipe).encode()).hexdigest()[:8]
    output = harness.CACHE / f"{model.stem}-{key}{peer.suffix}"
    record = output.with_suffix(".json")
    if not record.exists():
        harness.CACHE.mkdir(parents=True, exist_ok=True)
        with output.with_suffix(".log").open("w") as log:
            command = [sys.executable, __file__, name, str(model), str(output)]
            done = subprocess.run(command, stdout=subprocess.PIPE, stderr=log, text=True)
        seconds = json.loads(done.stdout.splitlines()[-1]) if done.returncode == 0 else None
        record.write_text(json.dumps([done.returncode == 0, seconds]))
    is_imported, seconds = json.loads(record.read_text())
    return output if is_imported else None, seconds


def fix_shapes(model: Path) -> bytes:
    """Drops any dynamic batch, which would slow the peers and which xlakit and LiteRT ignore."""
    import flatbuffers
    from ai_edge_litert import schema_py_generated as schema

    root = schema.ModelT.InitFromPackedBuf(model.read_bytes())
    for graph in root.subgraphs:
        for tensor in graph.tensors:
            tensor.shapeSignature = None
    builder = flatbuffers.Builder()
    builder.Finish(root.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def main() -> None:
    name, model, output = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        fixed = Path(folder, "model.tflite")
        fixed.write_bytes(fix_shapes(Path(model)))
        print(json.dumps(PEERS[name].convert(fixed, Path(output))))


if __name__ == "__main__":
    main()

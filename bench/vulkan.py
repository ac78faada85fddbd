"""Times xlakit beside IREE on one Vulkan device, after checking both against LiteRT."""

import argparse
import ctypes
import hashlib
import importlib.metadata
import tempfile
from collections.abc import Sequence
from pathlib import Path

import harness
import numpy as np
import peers
from ai_edge_litert.interpreter import Interpreter
from harness import Array

IREE_FLAGS = ["--iree-hal-target-device=vulkan", "--iree-opt-level=O2"]


def compile_with_iree(model: Path, flags: Sequence[str]) -> Path:
    """Goes through IREE's own importer. The result is cached, since that takes minutes."""
    recipe = [importlib.metadata.version("iree-base-compiler"), *flags]
    key = hashlib.sha256(model.read_bytes() + str(recipe).encode()).hexdigest()[:8]
    output = harness.CACHE / f"{model.stem}-vulkan-{key}.vmfb"
    if not output.exists():
        harness.CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=harness.CACHE) as folder:
            fixed, built = Path(folder, "model.tflite"), Path(folder, "model.vmfb")
            fixed.write_bytes(peers.fix_shapes(model))
            peers.compile_with_iree(fixed, built, flags)
            built.rename(output)
    return output


def load_iree(model: Path, inputs: Sequence[Array], device: str) -> peers.Runner:
    """Its inputs and output stay on the device, whereas xlakit's runs include transfers."""
    import iree.runtime as iree

    driver = iree.get_driver("vulkan")
    found = next(x for x in driver.query_available_devices() if x["name"].startswith(device))
    config = iree.Config(device=driver.create_device(found))
    main = iree.load_vm_module(iree.VmModule.mmap(config.vm_instance, str(model)), config).main
    arrays = [iree.asdevicearray(config.device, array) for array in inputs]

    def get_outputs() -> list[Array]:
        # Not to_host, which fails unless NumPy happens to align its array to a page.
        result = main(*arrays)
        source = result._buffer_view.get_buffer()
        staging = config.device.allocator.allocate_buffer(
            memory_type=int(iree.MemoryType.HOST_LOCAL | iree.MemoryType.DEVICE_VISIBLE),
            allowed_usage=int(iree.BufferUsage.TRANSFER_TARGET | iree.BufferUsage.MAPPING_SCOPED),
            allocation_size=source.byte_length(),
        )
        semaphore = config.device.create_semaphore(0)
        config.device.queue_copy(source, staging, [(semaphore, 0)], [(semaphore, 1)])
        iree.HalFence.create_at(semaphore, 1).wait()
        return [np.array(staging.map().asarray(result._buffer_view.shape, result.dtype))]

    return peers.Runner(lambda: main(*arrays), get_outputs)


def make_inputs(model: Path) -> list[Array]:
    """Floats are from -1 to 1, and integers are bytes."""
    rng = np.random.default_rng(0)
    return [
        rng.uniform(*(-1, 1) if x["dtype"] == np.float32 else (0, 256), x["shape"]).astype(
            x["dtype"]
        )
        for x in Interpreter(str(model)).get_input_details()
    ]


def compare(model: Path, options: argparse.Namespace) -> tuple[str, str]:
    """Returns the device's name, and the model's columns."""
    inputs = make_inputs(model)
    oracle = peers.load_litert(model, inputs, 1)
    oracle.run()
    (expected,) = oracle.get_outputs()

    with tempfile.TemporaryDirectory() as folder:
        compiled = Path(folder, "model.so")
        harness.compile_model(
            model, compiled, "--target=vulkan", "--device-description", options.device_description
        )
        program = harness.Program(compiled, inputs, 1, 1)
    program.runtime.xlakitInstanceDevice.restype = ctypes.c_char_p
    device = program.runtime.xlakitInstanceDevice(program.instance).decode()
    target = [f"--iree-vulkan-target={options.iree_target}"] if options.iree_target else []
    peer = load_iree(
        compile_with_iree(model, IREE_FLAGS + target), inputs, device.rpartition(",")[0]
    )

    program()
    for output in (program.get_output(0), peer.get_outputs()[0]):
        harness.require_agreement(output, expected)
        if expected.dtype.kind != "f" and not np.array_equal(output, expected):
            raise SystemExit("the integers differ")
    ours, theirs = harness.time_interleaved([program, peer.run], options.rounds, options.runs)
    ratios = [b / a for a, b in zip(ours, theirs, strict=True)]
    return device, " | ".join(map(harness.describe, (ours, theirs, ratios)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "models",
        nargs="*",
        default=["MobileNetV2", "ResNet50"],
        help="names in networks.py, or .tflite files with one output",
    )
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--runs", type=int, default=1, help="the fewest in a round")
    parser.add_argument("--device-description", default="", help="for xlakit")
    parser.add_argument("--iree-target", help="for --iree-vulkan-target, such as ampere")
    options = parser.parse_args()

    print(
        f"{harness.describe_machine()}; IREE {importlib.metadata.version('iree-base-compiler')}\n"
    )
    print("| Model | Device | xlakit, ms | IREE, ms | Speed over IREE |\n|---|---|---|---|---|")
    for name in options.models:
        device, columns = compare(harness.get_model(name), options)
        print(f"| {name} | {device} | {columns} |", flush=True)


if __name__ == "__main__":
    main()

"""The runners that xlakit is timed beside on a GPU."""

import hashlib
import importlib.metadata
import tempfile
from collections.abc import Sequence
from pathlib import Path

import harness
import numpy as np
import peers
from harness import Array

IREE_FLAGS = ["--iree-hal-target-device=vulkan", "--iree-opt-level=O2"]


def compile_with_iree(model: Path, flags: Sequence[str]) -> Path:
    """Goes through IREE's own importer. The result is cached, since that takes minutes."""
    flags = [*IREE_FLAGS, *flags]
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
    """Its inputs and output stay on the device, whereas the others' runs include transfers."""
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


def load_litert(
    model: Path, inputs: Sequence[Array], outputs: Sequence[Array], **settings: bool
) -> peers.Runner:
    """Returns LiteRT's GPU accelerator. Its results are shaped as `outputs` are."""
    from ai_edge_litert.compiled_model import CompiledModel
    from ai_edge_litert.options import GpuOptions, HardwareAccelerator, Options

    options = Options(HardwareAccelerator.GPU, gpu_options=GpuOptions(**settings))
    compiled = CompiledModel.from_file(str(model), options=options)
    sources, targets = compiled.create_input_buffers(0), compiled.create_output_buffers(0)

    def run() -> list[Array]:
        for source, array in zip(sources, inputs, strict=True):
            source.write(array)
        compiled.run_by_index(0, sources, targets)
        return [
            target.read(like.size, like.dtype).reshape(like.shape)
            for target, like in zip(targets, outputs, strict=True)
        ]

    return peers.Runner(run, run)


def list_litert_settings(precision: str, is_quantized: bool) -> list[dict[str, bool]]:
    """Returns those that may be the fastest."""
    return [
        {
            "enforce_f32": precision == "f32",
            "hint_waiting_for_completion": waits,
            "allow_src_quantized_fc_conv_ops": integers,
        }
        for waits in (False, True)
        for integers in (False, True)[: 1 + is_quantized]
    ]

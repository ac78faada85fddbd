"""Compiles models for Vulkan, and runs them under the validation layer."""

import json
import os
import struct
import subprocess
from pathlib import Path

import pytest

from support import tools

TARGET = ["--target", "vulkan"]
# All that a description can unlock. Lavapipe has it, but for being discrete.
LARGE_DEVICE = ["--device-description", "storage-buffers=32,int64,discrete"]
VALIDATION = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
    "VK_LAYER_SETTINGS_PATH": str(Path(__file__).with_name("vk_layer_settings.txt")),
}
os.environ.update(VALIDATION)
COOPERATIVE_MATRIX = 1 << 14
# With these, xla-run loads test/Runtime/FaultyVulkan.cpp.
FAULTY = {"LD_LIBRARY_PATH": str(tools.BUILD / "test/faulty-vulkan")}
# Where scripts/test installs a later lavapipe, validation layer and spirv-val.
NEWER = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "xlakit/vulkan"


def use_newer_driver(monkeypatch, subgroup_size=8):
    """Has the rest of a test run on a lavapipe with cooperative matrices, or skips it.

    Its subgroups can have 4, 8 or 16 threads.
    """
    if not (NEWER / "packages.txt").exists():
        pytest.skip("scripts/test has not installed the later lavapipe")
    monkeypatch.setenv("VK_ICD_FILENAMES", str(NEWER / "share/vulkan/icd.d/lvp_icd.x86_64.json"))
    monkeypatch.setenv("VK_LAYER_PATH", str(NEWER / "share/vulkan/explicit_layer.d"))
    monkeypatch.setenv(
        "VK_LAYER_SETTINGS_PATH", str(Path(__file__).with_name("vk_layer_newer.txt"))
    )
    monkeypatch.setenv("LD_LIBRARY_PATH", str(NEWER / "lib"), prepend=":")
    monkeypatch.setenv("PATH", str(NEWER / "bin"), prepend=":")
    monkeypatch.setenv("LP_NATIVE_VECTOR_WIDTH", str(32 * subgroup_size))


def describe_device():
    return (
        tools.call("xla-run", "--list-devices").stdout.split("--device-description ")[1].split()[0]
    )


class GPUProgram:
    """The tables of runtime/abi/VulkanABI.h, read from a model.so."""

    def __init__(self, compiled):
        # The program is the first of the weights.
        self.data = compiled.read_bytes()[tools.find_weights(compiled).start :]
        self.max_bindings, _, self.features, _, self.arena_bytes = self.read(0, "2Q2IQ")
        self.needs_int64 = self.features & 1
        kernels = self.table(56, "4Q4I")
        self.shaders = [self.data[start : start + 4 * words] for start, words, *_ in kernels]
        self.shared_bytes = [kernel[3] for kernel in kernels]
        self.parts = [self.commands(*part) for part in self.table(72, "Q2I")]
        start, length = self.read(88, "2Q")
        self.placement = self.data[start : start + length - 1].decode()

    def read(self, offset, layout):
        return struct.unpack_from(layout, self.data, offset)

    def rows(self, start, count, row_bytes, layout):
        return [self.read(start + i * row_bytes, layout) for i in range(count)]

    def table(self, field, layout):
        return self.rows(*self.read(field, "Q2I"), layout)

    def commands(self, *table):
        """Returns the kind of each command, with "|" for a barrier."""
        kinds = []
        for _, barrier, *_, kind, length, _, _ in self.rows(*table, "4I8Q"):
            kinds += ["|"] * barrier + [self.data[kind : kind + length - 1].decode()]
        return " ".join(kinds)


def validate(compiled):
    program = GPUProgram(compiled)
    for shader in program.shaders:
        # Only cooperative matrices may ask for more than Vulkan 1.1.
        target = "vulkan1.3" if program.features & COOPERATIVE_MATRIX else "vulkan1.1"
        subprocess.run(["spirv-val", "--target-env", target, "-"], input=shader, check=True)
    return program


def uses_shared_memory(shader):
    return b"Workgroup\n" in subprocess.check_output(["spirv-dis", "-"], input=shader)


def compile_model(model, folder, *flags):
    compiled = tools.compile_model(model, folder, *TARGET, *flags)
    validate(compiled)
    return compiled


def place(model, *flags):
    return json.loads(tools.xlakit("inspect", model, *TARGET, "--json", *flags).stdout)

"""Compiles models for Vulkan, and runs them under the validation layer."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from support import tools
from support.gpu_program import GPUProgram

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

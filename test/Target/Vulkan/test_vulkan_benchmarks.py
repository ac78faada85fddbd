"""The GPU's benchmarks run, and read what they are given. No time is judged."""

import subprocess
import sys
from pathlib import Path

import pytest
from support.tools import BUILD, DIGITS, ROOT


def bench(name, *arguments):
    command = [sys.executable, ROOT / f"bench/{name}.py", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_race_needs_only_the_runtime(tmp_path, monkeypatch):
    monkeypatch.setenv("XLAKIT_BUILD", str(BUILD))
    bench("vulkan", DIGITS / "model.tflite", "--prepare", tmp_path / "files", "--peak-size", 32)
    (tmp_path / "lib").symlink_to(BUILD / "lib")
    monkeypatch.setenv("XLAKIT_BUILD", str(tmp_path))
    # LiteRT's own use of Vulkan is not ours to validate.
    monkeypatch.delenv("VK_INSTANCE_LAYERS", raising=False)
    report = bench("vulkan", "--from", tmp_path / "files", "--rounds", 2)
    assert "| gemm |" in report
    assert "Over the CPU, on 1 of 1 models" in report


@pytest.mark.skipif(
    not list(Path("/usr/share/vulkan/icd.d").glob("radeon_icd*")), reason="no driver for AMD"
)
def test_amd_compiler(monkeypatch):
    monkeypatch.setenv("XLAKIT_BUILD", str(BUILD))
    report = bench("amd", DIGITS / "model.tflite", "--chip", "vangogh")
    rows = [line.strip("| ").split(" | ") for line in report.splitlines()]
    shares = [int(row[-1].partition("%")[0]) for row in rows if row[1:2] == ["gemm"]]
    assert 0 < min(shares) <= max(shares) < 100
    _, _, kernels, registers, spills, *_ = rows[-1]
    assert int(kernels) > 0
    assert 0 < int(registers) <= 256
    assert spills == "0"

"""How tensors and weights reach each kind of memory, and the cache of pipelines."""

import os
import stat
import subprocess

import numpy as np
import pytest
from support import vulkan
from support.mlir import Program, constant, name
from support.tools import BUILD, call, save_inputs

rng = np.random.default_rng(0)
TABLE = rng.integers(-99, 99, 50, "i4")
# A small and a large output, one that a kernel also reads, and a check.
MODEL = f"""
func.func @main(%i: <25xi32>, %x: <20000xi32>) -> (<25xi32>, <20000xi32>, <25xi32>, <i32>) {{
  %table = {constant(TABLE)}
  %0 = graph.gather %table, %i axis 0 : (<50xi32>, <25xi32>) -> <25xi32> loc("pick")
  %1 = graph.mul %x, %x : <20000xi32>
  %2 = graph.mul %i, %i : <25xi32>
  %3 = graph.reduce sum %2 axes [0] : (<25xi32>) -> <i32>
  return %0, %1, %2, %3 : <25xi32>, <20000xi32>, <25xi32>, <i32>
}}"""
INPUTS = rng.integers(0, 50, 25, "i4"), rng.integers(-99, 99, 20000, "i4")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Program(
        MODEL, tmp_path_factory.mktemp("transfers"), [*vulkan.TARGET, *vulkan.LARGE_DEVICE]
    )


@pytest.fixture(autouse=True)
def log_calls(monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", vulkan.FAULTY["LD_LIBRARY_PATH"])


def get_log(program, subject, **options):
    inputs = save_inputs(program.folder, name(INPUTS))
    log = call("xla-run", program.compiled, "--inputs", inputs, **options).stderr.splitlines()
    return [line.split()[-1] for line in log if line.startswith(f"vulkan: {subject}")]


@pytest.mark.parametrize(
    ("memory", "copies"),
    [
        # The status is always cleared by a copy.
        ("none", [256]),
        ("uncached-memory", [4, 100, 256, 80000]),
        ("hidden-memory", [4, 100, 100, 256, 512, 80000, 80000]),
        # There the runtime tries which way in is faster, and it polls for the end of a run.
        ("discrete", None),
    ],
)
def test_copies(memory, copies, program, monkeypatch):
    monkeypatch.setenv("FAULT", memory)
    i, x = INPUTS
    for actual, expected in zip(program(i, x), [TABLE[i], x * x, i * i, i @ i], strict=True):
        np.testing.assert_array_equal(actual, expected)
    assert "node 'pick'" in program.error(i + 50, x)
    assert copies is None or sorted(map(int, get_log(program, "copy"))) == copies


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.delenv("XLAKIT_PIPELINE_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/xlakit/pipelines"


def test_cache_is_private_and_used(program, cache):
    assert get_log(program, "cache", umask=0) == ["cold"]
    (file,) = cache.iterdir()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (cache, file)] == [0o700, 0o600]
    assert get_log(program, "cache") == ["warm"]


def test_bad_file_is_mended(program, cache, tmp_path):
    get_log(program, "cache")
    (file,) = cache.iterdir()
    content = file.read_bytes()
    other = Program(MODEL.replace("graph.mul", "graph.add"), tmp_path, vulkan.TARGET)
    assert get_log(other, "cache") == ["cold"]
    (foreign,) = set(cache.iterdir()) - {file}
    for bad in (b"", content[:-1], content[:-1] + bytes([content[-1] ^ 1]), foreign.read_bytes()):
        file.write_bytes(bad)
        assert get_log(program, "cache") + get_log(program, "cache") == ["cold", "warm"]
    file.chmod(0o666)
    assert get_log(program, "cache") + get_log(program, "cache") == ["cold", "warm"]


def test_no_cache(program, cache, tmp_path, monkeypatch):
    cache.mkdir(parents=True)
    cache.chmod(0o777)
    assert get_log(program, "cache") == []
    assert not list(cache.iterdir())
    (tmp_path / "file").touch()
    for folder in ("", tmp_path / "file/folder"):
        monkeypatch.setenv("XLAKIT_PIPELINE_CACHE", str(folder))
        assert get_log(program, "cache") == []


def test_cache_is_bounded(program, cache):
    cache.mkdir(mode=0o700, parents=True)
    # The second is what a killed process leaves.
    names = ["notes.txt", "xlakit-pipelines-0.a1b2c3", *(f"xlakit-pipelines-{i}" for i in range(5))]
    for age, each in enumerate(names):
        (cache / each).touch()
        os.truncate(cache / each, 60 << 20)
        os.utime(cache / each, (age, age))
    get_log(program, "cache")
    assert [each for each in names if (cache / each).exists()] == [names[0], *names[3:]]
    assert get_log(program, "cache") == ["warm"]


def test_processes_fill_the_cache_at_once(program, cache):
    command = [BUILD / "bin/xla-run", program.compiled, "--fill-mode=ones"]
    runs = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(4)]
    assert [run.wait() for run in runs] == [0] * 4
    assert len(list(cache.iterdir())) == 1
    assert get_log(program, "cache") == ["warm"]

import re
import shutil
import subprocess

import pytest
from support.tools import BUILD


def read_cache(name):
    return re.search(rf"^{name}:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.M)[1]


@pytest.fixture(scope="session", autouse=True)
def _plain_build():
    if "-fsanitize" in read_cache("CMAKE_CXX_FLAGS"):
        pytest.skip("a sanitized build is not for installing")


@pytest.fixture
def prefix(tmp_path):
    """An installed copy, moved after it was installed."""
    first = tmp_path / "first"
    subprocess.check_output(["cmake", "--install", BUILD, "--prefix", first])
    return first.rename(tmp_path / "prefix")


@pytest.fixture(autouse=True)
def _cached_compiler(tmp_path, monkeypatch):
    """CMake's own choice of compiler, as a user would have, through ccache."""
    monkeypatch.setenv("CMAKE_GENERATOR", "Ninja")
    if shutil.which("ccache"):
        monkeypatch.setenv("CMAKE_CXX_COMPILER_LAUNCHER", "ccache")
        monkeypatch.setenv("CCACHE_BASEDIR", str(tmp_path))

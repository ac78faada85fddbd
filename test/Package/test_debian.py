"""The packages that CPack makes."""

import os
import re
import shutil
import subprocess

import pytest
from support.tools import BUILD, DIGITS


def read_field(package, field):
    return subprocess.check_output(["dpkg-deb", "--field", package, field], text=True).strip()


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs Debian's tools")
def test_packages(tmp_path):
    subprocess.run(["cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path], check=True)
    depends = {}
    for package in tmp_path.glob("*.deb"):
        names = re.findall(r"(?:^|, )([^ ,]+)", read_field(package, "Depends"))
        depends[read_field(package, "Package")] = set(names)
        subprocess.run(["dpkg-deb", "--extract", package, tmp_path / "root"], check=True)
    assert set(depends) == {"xlakit", "xlakit-dev", "xlakit-runtime"}
    assert "libc6" in depends["xlakit-runtime"]
    assert not [name for name in depends["xlakit-runtime"] if re.search("llvm|mlir|proto", name)]
    assert "xlakit-runtime" in depends["xlakit"]
    assert not [name for name in depends["xlakit"] if name.endswith("-dev")]
    assert {"xlakit-runtime", "libmlir-22-dev"} <= depends["xlakit-dev"]
    # An LLVM of one's own belongs to no package.
    if not os.environ.get("MLIR_DIR"):
        assert {"libllvm22", "libmlir-22"} <= depends["xlakit"]

    command = [tmp_path / "root/usr/bin/xlakit", "run", DIGITS / "model.tflite"]
    command += ["--inputs", DIGITS / "seven.npy", "--print-top", "1"]
    assert re.search(r"^ *7\b", subprocess.check_output(command, text=True), re.M)

"""The wheel in dist/, in a new environment outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import venv

from support.tools import DIGITS, ROOT

# What every Linux has, by the manylinux standard.
SYSTEM = r"ld-linux.*|lib(c|dl|gcc_s|m|pthread|rt|stdc\+\+|z)\.so.*"


def test_wheel(tmp_path):
    (wheel,) = ROOT.glob("dist/xlakit-*.whl")
    venv.create(tmp_path / "env")
    tools = tmp_path / "env/bin"
    install = [sys.executable, "-m", "pip", "--python", tools / "python", "install", "--quiet"]
    subprocess.run([*install, "--no-compile", wheel], check=True)
    shutil.copytree(DIGITS, tmp_path, dirs_exist_ok=True)

    def shell(command):
        """No other program can be found, so no compiler or linker."""
        done = subprocess.run(
            command, shell=True, cwd=tmp_path, env={"PATH": tools}, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    (tmp_path / "use.py").write_text("""
import importlib.metadata, numpy as np, xlakit
assert xlakit.__version__ == importlib.metadata.version("xlakit")
program = xlakit.load("model.tflite").compile(target="cpu", threads=1)
print(program.run({"image": np.load("seven.npy")})["Identity"].argmax())
program.save("model.so")
""")
    assert shell("python use.py") == "7\n"
    for run in ["xlakit run model.tflite", "xla-run model.so"]:
        assert re.search(r"^ *7\b", shell(f"{run} --inputs seven.npy --print-top 1"), re.M)
    pipe = "xla-translate --tflite-to-mlir model.tflite | xla-opt --graph-decompose"
    assert "graph.conv2d" in shell(pipe)

    (package,) = tmp_path.glob("env/lib/*/site-packages/xlakit")
    assert (package / "py.typed").exists()
    assert (package / "include/xlakit/custom_op.h").exists()
    binaries = [*package.glob("bin/*"), *package.glob("*.so")]
    listing = subprocess.check_output(["ldd", *binaries], text=True, env={"PATH": os.defpath})
    needed = dict(re.findall(r"(\S+) => (\S+)", listing))
    assert any(name.startswith("libLLVM") for name in needed)
    for name, path in needed.items():
        assert re.fullmatch(SYSTEM, name) or path.startswith(str(tmp_path)), name

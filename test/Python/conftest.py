import os
import subprocess
import sys
import textwrap

import pytest
import xlakit
from support.tools import DIGITS


@pytest.fixture(scope="session")
def model():
    return xlakit.load(DIGITS / "model.tflite")


@pytest.fixture(scope="session")
def program(model):
    return model.compile(threads=1)


@pytest.fixture
def load_text(tmp_path):
    """Loads a model from MLIR text."""

    def load(text):
        (tmp_path / "model.mlir").write_text(text)
        return xlakit.load(tmp_path / "model.mlir")

    return load


@pytest.fixture
def python(tmp_path):
    """Runs code in a new interpreter, and returns what it prints."""

    def run(code, **environment):
        done = subprocess.run(
            [sys.executable, "-c", f"DIGITS = {str(DIGITS)!r}\n{textwrap.dedent(code)}"],
            cwd=tmp_path,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stderr
        assert "nanobind" not in done.stderr
        return done.stdout

    return run

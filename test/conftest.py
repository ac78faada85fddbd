import os

import pytest
from support.mlir import Program
from support.tools import BUILD, DIGITS, PATHS, compile_model

# Not the user's own.
os.environ["XLAKIT_PIPELINE_CACHE"] = str(BUILD / "pipelines")


@pytest.fixture(params=PATHS)
def build(request, tmp_path):
    """Compiles MLIR text. A test that takes this runs once on each path."""
    return lambda text: Program(text, tmp_path, PATHS[request.param])


@pytest.fixture(scope="session")
def digits(tmp_path_factory):
    """The demo's model, compiled."""
    return compile_model(DIGITS / "model.tflite", tmp_path_factory.mktemp("digits"))

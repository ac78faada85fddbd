import os
from pathlib import Path

import lit.formats

config.name = "xlakit"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".pbtxt", ".test"]
config.test_source_root = str(Path(__file__).parent)
config.environment["PATH"] = os.pathsep.join([*config.tool_dirs, os.environ["PATH"]])
config.substitutions.append(("%examples", str(Path(__file__).parent.parent / "examples")))

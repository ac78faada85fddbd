"""Compiles TensorFlow and TFLite models to native code, and runs them on NumPy arrays.

model = xlakit.load("model.tflite")
program = model.compile(target="cpu", threads=1)
outputs = program.run({"input": image})
"""

from ._messages import Error, ModelWarning
from ._model import Model, load, run_passes
from ._ports import Port, Signature
from ._program import Program, load_program
from ._reports import Partitioning, Report, Verification
from ._runtime import VERSION

__version__ = VERSION
__all__ = [
    "Error",
    "Model",
    "ModelWarning",
    "Partitioning",
    "Port",
    "Program",
    "Report",
    "Signature",
    "Verification",
    "load",
    "load_program",
    "run_passes",
]

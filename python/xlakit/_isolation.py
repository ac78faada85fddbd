"""Loads the compiler when it is first used, and so that it keeps to its own LLVM."""

import ctypes
import functools
import importlib
import importlib.util
import os
from types import ModuleType
from typing import TYPE_CHECKING

__all__ = ["_compiler"]


@functools.cache
def _load() -> ModuleType:
    # TensorFlow makes its own LLVM, MLIR and protobuf global symbols of the process, which would
    # take the place of the compiler's. With RTLD_DEEPBIND, those come first.
    spec = importlib.util.find_spec("._compiler", __package__)
    if spec:
        ctypes.CDLL(spec.origin, os.RTLD_NOW | os.RTLD_DEEPBIND)
    return importlib.import_module("._compiler", __package__)


class _Lazy:
    def __getattr__(self, name: str) -> object:
        # Tools that look through modules ask everything for such names.
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(_load(), name)


if TYPE_CHECKING:
    from . import _compiler
else:
    _compiler = _Lazy()

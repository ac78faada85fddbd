"""Compiled models."""

import contextlib
import os
import secrets
import shutil
import signal
import threading
import weakref
from pathlib import Path
from typing import Any, NoReturn

from numpy.typing import NDArray

from . import _runtime
from ._arguments import (
    FillMode,
    Inputs,
    PathLike,
    Paths,
    protect,
    to_arrays,
    to_count,
    to_fill_mode,
    to_path,
    to_paths,
)
from ._messages import Error
from ._ports import Port, Signature, read_signatures


def _is_interruptible() -> bool:
    """Would Ctrl-C raise KeyboardInterrupt in this thread?"""
    return (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )


class Program:
    """A compiled model, with its threads, its working memory and its state.

    `Model.compile` and `load_program` make one. Threads may share it, and take turns.
    """

    def __init__(self, threads: int, device: int, libraries: list[str]) -> None:
        self._threads, self._device, self._libraries = threads, device, libraries
        self._lock = threading.Lock()
        self._loaded: _runtime.Program | None = None
        self._source: Path | None = None

    def _keep(self, path: PathLike) -> None:
        """Holds on to the file, even if it is then removed or replaced."""
        descriptor = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, descriptor)
        self._file = f"/proc/self/fd/{descriptor}"

    def _load(self, path: str) -> _runtime.Program:
        with self._lock:
            if not self._loaded:
                program = _runtime.Program(self._threads, self._device)
                program.load(path, self._libraries)
                self._loaded = program
            return self._loaded

    @property
    def _native(self) -> _runtime.Program:
        """Loads on demand, so that code for another machine can be saved."""
        try:
            return self._loaded or self._load(self._file)
        except Error as error:
            raise Error(str(error).replace(f"'{self._file}'", "the program")) from None

    @property
    def signatures(self) -> tuple[Signature, ...]:
        """The first is the default."""
        return read_signatures(self._native.describe())

    @property
    def inputs(self) -> tuple[Port, ...]:
        """Those of the default signature."""
        return self.signatures[0].inputs

    @property
    def outputs(self) -> tuple[Port, ...]:
        """Those of the default signature."""
        return self.signatures[0].outputs

    def run(
        self,
        inputs: Inputs | None = None,
        *,
        signature: str | None = None,
        fill_mode: FillMode | None = None,
        max_loop_iterations: int | None = None,
    ) -> dict[str, NDArray[Any]]:
        """Returns the outputs by name, in the model's order. They are the caller's to keep.

        `inputs` are arrays by name, or a lone array. Those that are dense, row-major and of the
        model's type are read in place. `fill_mode` makes up any that are missing. A loop that
        would make more than `max_loop_iterations` trips is an error.
        """
        arrays, fill = to_arrays(inputs), to_fill_mode(fill_mode)
        limit = to_count("max_loop_iterations", max_loop_iterations, 1)
        return self._native.run(signature or "", arrays, fill, limit, _is_interruptible())

    def reset(self) -> None:
        """Returns the model's state to what it was before the first run."""
        if self._loaded:
            self._loaded.reset()

    def save(self, path: PathLike) -> None:
        """Writes the `model.so`, whole or not at all. It holds no state."""
        name = to_path(path)
        protect(self._source, name)
        partial = Path(f"{name}.{secrets.token_hex(3)}.tmp")
        try:
            # Renaming over a device would destroy it.
            if Path(name).exists() and not Path(name).is_file():
                shutil.copyfile(self._file, name)
            else:
                shutil.copyfile(self._file, partial)
                partial.replace(name)
        except OSError as error:
            with contextlib.suppress(OSError):
                partial.unlink()
            raise Error(f"can't write {name!r}: {error.strerror or error}") from None

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Program can't be pickled or copied; use save and load_program")


def load_program(
    path: PathLike,
    *,
    threads: int | None = None,
    device: int | None = None,
    custom_op_libs: Paths = (),
) -> Program:
    """Loads a `model.so`. It is native code, so load only one that you trust.

    By default there is a thread for each CPU, and `device` is the best Vulkan device.
    """
    counts = to_count("threads", threads, 1), to_count("device", device, 0)
    program = Program(*counts, to_paths(custom_op_libs))
    program._load(to_path(path))
    program._keep(path)
    return program

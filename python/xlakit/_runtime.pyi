import enum
from typing import Any

from numpy.typing import NDArray

from ._arguments import NamedArray

VERSION: str
TYPES: list[str]

class FillMode(enum.Enum):
    none = 0
    zeros = 1
    ones = 2
    random = 3

class Program:
    def __init__(self, threads: int, device: int, /) -> None: ...
    def load(self, path: str, op_libraries: list[str], /) -> None: ...
    def describe(self) -> list[dict[str, Any]]: ...
    def run(
        self,
        signature: str,
        arrays: list[NamedArray],
        fill: FillMode,
        max_loop_iterations: int,
        is_interruptible: bool,
        /,
    ) -> dict[str, NDArray[Any]]: ...
    def reset(self) -> None: ...

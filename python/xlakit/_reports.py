"""What `inspect`, `partition` and `verify` return."""

import json
from typing import TYPE_CHECKING, Any

from ._arguments import PathLike, to_path
from ._messages import make_printable

if TYPE_CHECKING:
    from ._compiler import Pieces


class Report(dict[str, Any]):
    """What the command prints with `--json`. As a string, what it prints without."""

    def __init__(self, data: str, text: str) -> None:
        super().__init__(json.loads(data))
        self._text = make_printable(text)

    def __str__(self) -> str:
        return self._text.removesuffix("\n")


class Verification(Report):
    """The result of `Model.verify`."""

    @property
    def agrees(self) -> bool:
        """Holds if no node diverges."""
        return self["divergence"] is None

    @property
    def node(self) -> str | None:
        """The first source node that diverges."""
        found = self["divergence"]
        return found and str((found["nodes"] or [found["name"]])[0])

    @property
    def overflow(self) -> str | None:
        """With `precision="f16"`, the first node or input that is too large, and to blame."""
        cause = (self["divergence"] or {}).get("overflow")
        return cause and str(cause["name"])


class Partitioning(Report):
    """The result of `Model.partition`."""

    def __init__(self, pieces: "Pieces") -> None:
        super().__init__(*pieces.report())
        self._pieces = pieces

    def save(self, folder: PathLike) -> None:
        """Writes each piece as a `.tflite`, with a manifest of how they connect."""
        self._pieces.save(to_path(folder))

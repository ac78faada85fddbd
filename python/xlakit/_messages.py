"""What the commands would print, as exceptions and warnings."""

import sys
import warnings
from types import FrameType


class Error(Exception):
    """A refusal, with the text that the command prints after `error: `."""

    __module__ = "xlakit"


class ModelWarning(UserWarning):
    """What the command prints after `warning: ` or `note: `."""

    __module__ = "xlakit"


def _count_own_frames() -> int:
    frame: FrameType | None = sys._getframe(1)
    count = 0
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, count = frame.f_back, count + 1
    return count


def make_printable(text: str) -> str:
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def report(notes: list[str], error: str | None) -> None:
    """The native modules call this."""
    for note in notes:
        text = make_printable(note.removeprefix("warning: ").removeprefix("note: "))
        warnings.warn(text, ModelWarning, stacklevel=_count_own_frames() + 1)
    if error is not None:
        raise Error(make_printable(error))

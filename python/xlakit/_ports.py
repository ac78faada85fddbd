"""A model's inputs and outputs."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Port:
    """An input or an output."""

    name: str
    dtype: str
    """NumPy's name for the type."""
    shape: tuple[int | None, ...]
    """None where the size is chosen at run time."""
    alias: str | None = None
    """The signature's own name for it, if that differs."""
    scale: float | None = None
    """If it is quantized, the real value is `scale * (stored - zero_point)`."""
    zero_point: int = 0


@dataclass(frozen=True)
class Signature:
    """One function of a model."""

    name: str
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]


def read_signatures(entries: list[dict[str, Any]]) -> tuple[Signature, ...]:
    """Takes them as `xlakit inspect --json` gives them."""

    def read_port(shape: list[int | None], **fields: Any) -> Port:
        return Port(shape=tuple(shape), **fields)

    def read_ports(ports: list[dict[str, Any]]) -> tuple[Port, ...]:
        return tuple(read_port(**port) for port in ports)

    return tuple(
        Signature(entry["name"], read_ports(entry["inputs"]), read_ports(entry["outputs"]))
        for entry in entries
    )

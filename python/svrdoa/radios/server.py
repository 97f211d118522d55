"""What both generations of the KrakenSDR's server have in common."""

from __future__ import annotations

import socket
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from ..formats.datatype import Datatype

CALIBRATING = "the server is calibrating, or has its noise source on"


@dataclass
class Chunk:
    """Calibrated samples from the antennas. stored: (N, bytes), a channel to a row.

    lost: None if it follows on from the chunk before, or else how many samples lie between.
    """

    stored: np.ndarray
    datatype: Datatype
    frequency: float
    sample_rate: float
    time_ns: int
    lost: int | None
    overload: bool = False

    @property
    def count(self) -> int:
        return self.stored.shape[1] // self.datatype.sample_bytes

    def read_into(self, first: int, outputs: list[np.ndarray]) -> int:
        count, size = min(self.count - first, len(outputs[0])), self.datatype.sample_bytes
        for row, output in zip(self.stored, outputs, strict=True):
            self.datatype.decode(row[first * size : (first + count) * size], [output])
        return count


@dataclass(frozen=True)
class Settings:
    """What to ask of a server; None leaves it. gain: dB, or negative for automatic."""

    frequency: float | None = None
    gain: float | None = None


class Server(Protocol):
    """One generation's protocol. Its control port is the one after its data port."""

    PORT: ClassVar[int]
    FREQUENCIES: ClassVar[tuple[float, float]]

    def chunks(self, connection: socket.socket) -> Iterator[Chunk | str]:
        """Chunks, or why there are none. Raises ValueError where the stream makes no sense."""

    def apply(self, control: socket.socket, settings: Settings) -> None:
        """Raises ValueError if the server refuses them."""

    def explain_refusal(self, host: str, port: int) -> str: ...


def receive(connection: socket.socket, size: int) -> np.ndarray:
    """Exactly `size` bytes."""
    stored = np.empty(size, np.uint8)
    view = stored.data
    while len(view):
        count = connection.recv_into(view)
        if not count:
            raise ConnectionResetError("the server closed the connection")
        view = view[count:]
    return stored


def wrong_channels(sent: int, expected: int) -> str:
    return f"the server sends {sent} channels, but the array has {expected} elements"

"""Heimdall, the first-generation server: frames on request."""

from __future__ import annotations

import socket
import struct
from collections.abc import Iterator

import numpy as np

from ..formats.datatype import Datatype
from ..formats.heimdall_frame import HEADER_BYTES, Header
from .server import CALIBRATING, Chunk, Settings, receive, wrong_channels

REQUEST_BYTES = 128
# fmt: off
GAINS = np.array([0, 9, 14, 27, 37, 77, 87, 125, 144, 157, 166, 197, 207, 229, 254, 280, 297, 328,
                  338, 364, 372, 386, 402, 421, 434, 439, 445, 480, 496])  # tenths of a dB
# fmt: on


def request(command: bytes, parameters: bytes = b"") -> bytes:
    return (command + parameters).ljust(REQUEST_BYTES, b"\0")


class Heimdall:
    PORT = 5000
    FREQUENCIES = (24e6, 1766e6)

    def __init__(self, channels: int, _sample_rate: float | None) -> None:
        self._channels = channels
        self._frequency: float | None = None  # as the server reports it

    def chunks(self, connection: socket.socket) -> Iterator[Chunk | str]:
        datatype, patience = Datatype.named("cf32_le"), connection.gettimeout() or 0
        last: Header | None = None
        connection.sendall(b"streaming")
        while True:
            header = Header.parse(receive(connection, HEADER_BYTES).tobytes())
            if header.count and header.channels != self._channels:
                raise ValueError(wrong_channels(header.channels, self._channels))
            stored = receive(connection, header.payload_bytes)
            connection.sendall(b"IQDownload")  # only now: two requests at once end the connection
            self._frequency = header.frequency
            if not header.usable:
                yield CALIBRATING
                continue
            lost = None
            if last is None or not header.follows(last):
                lost = (header.index - last.index - 1) % 2**32 % 10**6 * header.count if last else 0
            # With much decimation a frame takes many seconds.
            connection.settimeout(patience + min(2 * header.count / header.sample_rate, 60))
            last, rows = header, stored.reshape(header.channels, -1)
            yield Chunk(
                rows,
                datatype,
                header.frequency,
                header.sample_rate,
                header.start_ns,
                lost,
                bool(header.overdrive),
            )

    def apply(self, control: socket.socket, settings: Settings) -> None:
        # An unknown command would block the server for good, and a wrong gain is ignored.
        requests = [request(b"INIT")]
        # Tuning to the same frequency would restart the calibration.
        if settings.frequency and abs(settings.frequency - (self._frequency or 0)) >= 1:
            requests.append(request(b"FREQ", struct.pack("<Q", round(settings.frequency))))
        if settings.gain is not None and settings.gain < 0:
            requests.append(request(b"AGC "))
        elif settings.gain is not None:
            nearest = GAINS[np.argmin(np.abs(GAINS - 10 * settings.gain))]
            requests.append(request(b"GAIN", struct.pack("<I", nearest) * self._channels))
        for each in requests:
            control.sendall(each)
            if receive(control, REQUEST_BYTES)[:4].tobytes() != b"FNSD":
                raise ValueError("the reply is not Heimdall's")
        control.sendall(request(b"EXIT"))

    def explain_refusal(self, host: str, port: int) -> str:
        try:
            with socket.create_connection((host, port + 1), 0.5) as control:
                control.sendall(request(b"EXIT"))
        except OSError:
            return "is Heimdall running?"
        return (
            "its control port answers, so Heimdall is in shared-memory mode or has another "
            "client; set out_data_iface_type = eth in daq_chain_config.ini"
        )

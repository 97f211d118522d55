"""Stand-ins for both generations of the KrakenSDR's server, fed by the simulator."""

from __future__ import annotations

import contextlib
import json
import socket
import struct
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from ..formats import heimdall_frame as frames
from ..formats.datatype import Datatype
from ..library.simulation.simulator import Simulator
from . import heimdall, kraken
from .receiver import parse_address
from .server import receive

CALIBRATION_FRAMES = 8


class SimulatedServer:
    """Serves a simulator in real time, on a data port and the control port after it.

    As a real one, it calibrates after a retune, with noise that is the same on every channel.
    address: port 0 takes any free pair, which `self.address` then names.
    level: scales the simulator's samples into full scale. count: samples per frame.
    requests: the settings that clients have asked for, in order.
    """

    def __init__(
        self,
        address: str,
        simulator: Simulator,
        frequency: float,
        sample_rate: float = kraken.SAMPLE_RATE,
        level: float = 0.02,
        count: int | None = None,
    ) -> None:
        scheme, host, port = parse_address(address)
        self._first_generation = scheme == "heimdall"
        self._simulator, self._level = simulator, level
        self._frequency, self._rate = frequency, sample_rate
        self._count = count or (1 << 18 if self._first_generation else 1 << 14)
        self._index = self._calibrating = 0
        self._lock, self._closing = threading.Lock(), threading.Event()
        self.requests: list[tuple[str, float]] = []
        self._listeners = _listen_on_pair(host, port)
        self.address = f"{scheme}://{host}:{self._listeners[0].getsockname()[1]}"
        control = self._control_heimdall if self._first_generation else self._control_kraken
        for pair in zip(self._listeners, (self._stream, control), strict=True):
            threading.Thread(target=self._serve, args=pair, daemon=True).start()

    def close(self) -> None:
        self._closing.set()
        for listener in self._listeners:
            with contextlib.suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)
            listener.close()

    def recalibrate(self) -> None:
        self._calibrating = CALIBRATION_FRAMES

    def _serve(self, listener: socket.socket, talk: Callable[[socket.socket], None]) -> None:
        """One client at a time."""
        while not self._closing.is_set():
            with (
                contextlib.suppress(OSError, ValueError, LookupError, TypeError),
                listener.accept()[0] as connection,
            ):
                talk(connection)

    def _stream(self, connection: socket.socket) -> None:
        expected, due = b"streaming", time.monotonic()
        while not self._closing.is_set():
            if self._first_generation and connection.recv(1024) != expected:
                return
            expected, period = b"IQDownload", self._count / self._rate
            frame = self.next_frame()
            due = max(due + period, time.monotonic() - 1)
            self._closing.wait(due - time.monotonic())
            connection.sendall(frame)

    def next_frame(self) -> bytes:
        with self._lock:
            samples = self._level * self._simulator.generate(self._count)
            left, self._calibrating = self._calibrating, max(self._calibrating - 1, 0)
            self._index += 1
            if left:
                samples[:] = samples[0]
            if self._first_generation:
                return self._heimdall_header(len(samples), left > 0) + samples.tobytes()
            # The second generation's flag comes two packets late.
            flagged = 0 < left <= CALIBRATION_FRAMES - 2
            state = 2 if flagged else kraken.CALIBRATED
            header = kraken.HEADER.pack(kraken.MAGIC, *samples.shape, state, flagged, 0, 0, 0)
            tuners = np.tile([self._frequency, 20.7], len(samples)).astype("<f4")
            stored = Datatype.named("cu8").encode(samples.reshape(1, -1))
            return header + tuners.tobytes() + stored.tobytes()

    def _heimdall_header(self, channels: int, noise_on: bool) -> bytes:
        return frames.Header(
            frames.SYNC,
            frames.CALIBRATION if noise_on else frames.DATA,
            channels,
            round(self._frequency),
            round(self._rate),
            self._count,
            round(1e3 * (time.time() + self._count / self._rate)),
            self._index,
            32,
            0,
            not noise_on,
            not noise_on,
            noise_on,
            frames.VERSION,
        ).pack()

    def _set(self, name: str, value: float) -> None:
        with self._lock:
            self.requests.append((name, value))
            if name == "frequency" and value != self._frequency:
                self._simulator.set_frequency(value)
                self._frequency = value
                self.recalibrate()

    def _control_heimdall(self, connection: socket.socket) -> None:
        while (asked := receive(connection, heimdall.REQUEST_BYTES).tobytes())[:4] != b"EXIT":
            if asked[:4] == b"FREQ":
                self._set("frequency", struct.unpack_from("<Q", asked, 4)[0])
            elif asked[:4] in (b"GAIN", b"AGC "):
                self._set(
                    "gain",
                    struct.unpack_from("<I", asked, 4)[0] / 10 if asked[0] == ord("G") else -1,
                )
            connection.sendall(heimdall.request(b"FNSD"))

    def _control_kraken(self, connection: socket.socket) -> None:
        def send(**fields: Any) -> None:
            connection.sendall(json.dumps(fields).encode() + b"\n")

        send(settings={"center_freq": self._frequency, "gain": 20.7, "sample_rate": self._rate})
        with connection.makefile("rb") as lines:
            for line in lines:
                asked = json.loads(line)
                name = str(asked["command"]).removeprefix("set_")
                self._set(name, asked[name])
                send(status="success")


def _listen_on_pair(host: str, port: int) -> list[socket.socket]:
    while True:
        data = socket.create_server((host, port))
        try:
            return [data, socket.create_server((host, data.getsockname()[1] + 1))]
        except OSError:
            data.close()
            if port:
                raise

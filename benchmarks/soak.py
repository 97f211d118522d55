"""Runs a live chain through retunes, disconnects and a stalled reader, and watches its memory.

usage: python benchmarks/soak.py [MINUTES [kraken | heimdall]]
"""

import itertools
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from gnuradio import gr, svrdoa
from gnuradio.svrdoa.blocks.chain import connect_channels
from gnuradio.svrdoa.blocks.record_sink import record_sink

AZIMUTH, FREQUENCIES = 60.0, (433.92e6, 330e6, 560e6)
STEP = 6.0  # seconds between mishaps


def resident_megabytes() -> float:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1000


def start_server(address: str) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "gnuradio.svrdoa.cli", "simulate", address, "--snr", "10"]
    return subprocess.Popen([*command, "--elevation", "20"], stderr=subprocess.DEVNULL)


class Judge:
    """Counts the bearings, and can stall."""

    def __init__(self) -> None:
        self.count, self.worst, self.stalled_until = 0, 0.0, 0.0

    def __call__(self, records: np.ndarray) -> None:
        time.sleep(max(self.stalled_until - time.monotonic(), 0))
        found = records["found"][records["found"]["valid"] != 0]
        errors = np.abs([found["azimuth"] - AZIMUTH, (found["elevation"] - 20) / 3])
        self.count, self.worst = self.count + len(found), max(self.worst, errors.max(initial=0))


def soak(scheme: str, minutes: float) -> bool:
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"{scheme}://127.0.0.1:{free.getsockname()[1]}"
    server, graph, judge = start_server(address), gr.top_block(), Judge()
    model = svrdoa.train(svrdoa.Array.kraken(0.2), FREQUENCIES[0])
    source, finder = svrdoa.kraken_source(address), svrdoa.direction_finder(model, records=True)
    tagger, web = svrdoa.geotagger((48.1, 11.6), 0), svrdoa.bearing_server(0)
    connect_channels(graph, source, finder, 5)
    graph.connect(finder, record_sink(judge))
    graph.msg_connect(finder, "doa", tagger, "doa")
    for block in (web, svrdoa.live_locator()):
        graph.msg_connect(tagger, "doa", block, "doa")

    graph.start()
    memory, frequencies = [], itertools.cycle(FREQUENCIES)
    try:
        for step in range(round(minutes * 60 / STEP)):
            time.sleep(STEP)
            memory.append(resident_megabytes())
            if step % 5 == 2:
                server.kill()
                server.wait()
                server = start_server(address)
            elif step % 5 == 4:
                judge.stalled_until = time.monotonic() + STEP
            else:
                source.set_frequency(next(frequencies))
    finally:
        graph.stop()
        graph.wait()
        server.kill()
    peaks = [max(part) for part in np.array_split(memory, 5)]
    print(
        f"{scheme}: {judge.count} bearings, at worst {judge.worst:.2f} deg off; "
        f"{source.dropped()} samples dropped; peak MB in each fifth: {np.round(peaks)}"
    )
    return judge.count > 0 and judge.worst < 2 and peaks[-1] < 1.1 * max(peaks[:2])


if __name__ == "__main__":
    length = float(sys.argv[1]) if sys.argv[1:] else 10
    sys.exit(not all([soak(scheme, length) for scheme in sys.argv[2:] or ("kraken", "heimdall")]))

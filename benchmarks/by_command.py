"""The svrdoa command, beside real time and beside Python's own imports."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from typing import Any

from timing import Result, race

SECONDS = 20


def python(*arguments: object) -> None:
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def svrdoa(*arguments: object) -> None:
    python("-m", "gnuradio.svrdoa.cli", *arguments)


def command() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        path, busy = f"{folder}/scene", f"{folder}/busy"
        stored = "--rate", 2.4e6, "--duration", SECONDS, "--datatype", "cu8"
        svrdoa("simulate", path, *stored)
        tones = [
            f"--{name}={value}"
            for k in range(6)
            for name, value in (("azimuth", 50 * k), ("snr", 20 - 3 * k))
        ]
        svrdoa("simulate", busy, *stored, "--signal", "tone", *tones)
        cases: dict[str, list[object]] = {
            "defaults": [path],
            "M=30": [path, "--snapshots", 30],
            "25 kHz channel": [path, "--offset", 3e5, "--bandwidth", 25e3],
            "busy band": [busy],
        }
        first, imports, *wholes = race(
            lambda: svrdoa("estimate", path, "--duration", 0.001),
            lambda: python("-c", "import gnuradio.gr, sklearn.svm"),
            *[lambda o=o: svrdoa("estimate", *o, "-o", "/dev/null") for o in cases.values()],
            rounds=3,
        )
    yield Result("estimate, first bearing", "N=5", "run", first, "the imports", imports)
    for case, whole in zip(cases, wholes, strict=True):
        after_start = (whole - first) / SECONDS
        yield Result("estimate, 5 x 2.4 MS/s cu8", case, "second", after_start, "real time", 1)


def listening() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/scene"
        sources = "--azimuth=40", "--snr=20", "--azimuth=200", "--snr=30"
        svrdoa("simulate", path, "--rate", 2.4e6, "--duration", SECONDS, "--datatype=cu8", *sources)
        listen = partial(svrdoa, "listen", path, "--azimuth=40", "-o", "/dev/null")
        cases = {mode: ("--mode", mode, "--offset=300k") for mode in ("nfm", "wfm", "usb")}
        cases["iq, whole band"] = "--mode", "iq", "--offset=0"
        first, *wholes = race(
            partial(listen, "--duration=0.05"),
            *(partial(listen, *each) for each in cases.values()),
            rounds=2,
        )
    yield Result("listen, 50 ms", "N=5", "run", first, "real time", 0.05)
    for case, whole in zip(cases, wholes, strict=True):
        after_start = (whole - first) / SECONDS
        yield Result("listen, 5 x 2.4 MS/s cu8", case, "second", after_start, "real time", 1)


def usage_of(*arguments: object) -> tuple[Any, str]:
    """A command's own resource usage, and its messages."""
    command = [sys.executable, "-m", "gnuradio.svrdoa.cli", *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as messages:
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=messages)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = status
        messages.seek(0)
        text = messages.read()
    if status:
        raise RuntimeError(text)
    return usage, text


def on_a_server(scheme: str, seconds: float, name: str, *more: object) -> tuple[float, str]:
    """A command's share of a core, start-up included, and a word on its losses and its memory."""
    serve = [sys.executable, "-m", "gnuradio.svrdoa.cli", "simulate", f"{scheme}://127.0.0.1:0"]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server:
        os.sched_setaffinity(server.pid, range(os.cpu_count() or 1))
        address = server.stderr.readline().split()[2] if server.stderr else ""
        try:
            usage, text = usage_of(
                name, address, "--array", "kraken:0.2", "--duration", seconds, *more
            )
        finally:
            server.terminate()
    dropped = re.search(r"(\d+) samples per channel were dropped", text)
    case = f"{scheme}://, {dropped[1] if dropped else 0} dropped, {usage.ru_maxrss // 1000} MB"
    return (usage.ru_utime + usage.ru_stime) / seconds, case


def live(seconds: float = 60) -> Iterator[Result]:
    for scheme in ("kraken", "heimdall"):
        busy, case = on_a_server(scheme, seconds, "estimate")
        yield Result("live, 5 x 2.4 MS/s", case, "second", busy, "one core", 1)


def display(seconds: float = 60) -> Iterator[Result]:
    """Needs a display, such as xvfb-run's. The window's cost includes the band scanner's."""
    busy, case = on_a_server("kraken", seconds, "view")
    without, _ = on_a_server("kraken", seconds, "serve", "--port", 0)
    yield Result("view, 5 x 2.4 MS/s", case, "second", busy, "one core", 1)
    yield Result("view, less serve", "kraken://", "second", busy - without, "one core", 1)


def memory(seconds: float = 40) -> Iterator[Result]:
    """A recording of 3.8 GB."""
    with tempfile.TemporaryDirectory() as folder:
        svrdoa("simulate", f"{folder}/large", "--rate", 2.4e6, "--duration", seconds)
        for name in ("estimate", "scan"):
            usage, _ = usage_of(name, f"{folder}/large")
            case, busy = (
                f"{usage.ru_maxrss // 1000} MB",
                (usage.ru_utime + usage.ru_stime) / seconds,
            )
            yield Result(f"{name}, 3.8 GB of cf32", case, "second", busy, "real time", 1)

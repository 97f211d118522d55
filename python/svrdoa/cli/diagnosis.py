"""Finds why an installation does not work.

It needs the standard library alone, and tries each import in a process of its own, so any Python
can run it as a script: python3 diagnosis.py
"""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

BLOCKS = "share/gnuradio/grc/blocks"
ONE_BLOCK = "svrdoa_array.block.yml"
#: By import name: its name for pip, what needs it, and whether the module is useless without.
PACKAGES = {
    "scipy": ("scipy", "training", True),
    "sklearn": ("scikit-learn", "training", True),
    "click": ("click", "the command", True),
    "dateutil": ("python-dateutil", "recordings", True),
    "threadpoolctl": ("threadpoolctl", "training", True),
    "matplotlib": ("matplotlib", "plots", False),
    "cvxpy": ("cvxpy", "the second solver", False),
    "pyproj": ("pyproj", "maps and drives", False),
    "gpxpy": ("gpxpy", "GPX tracks", False),
    "pynmea2": ("pynmea2", "NMEA tracks", False),
    "skrf": ("scikit-rf", "Touchstone files", False),
    "soundfile": ("soundfile", "WAV files", False),
    "folium": ("folium", "web maps", False),
    "PyQt5": ("PyQt5", "the windows", False),
    "pyqtgraph": ("pyqtgraph", "the windows", False),
}


class Finding(NamedTuple):
    """level: ok, note or FAIL."""

    level: str
    text: str
    cure: str = ""


def abi_tags(library: Path) -> str:
    """Two pybind11 modules share their types only if these are the same."""
    tags = re.findall(rb"__pybind11_internals_v\w+", library.read_bytes())
    return ", ".join(sorted({tag.decode() for tag in tags}))


def installed_blocks() -> Path | None:
    """The folder of this installation's block definitions."""
    folders = (prefix / BLOCKS for prefix in Path(__file__).parents)
    return next((folder for folder in folders if (folder / ONE_BLOCK).exists()), None)


def gnuradio_tool(name: str) -> str | None:
    return shutil.which(name, path=f"{sys.base_prefix}/bin{os.pathsep}{os.environ.get('PATH', '')}")


def _probe(code: str, python: str = sys.executable) -> tuple[bool, str]:
    """Whether the code ran, and its last line of output or else all of its complaint."""
    result = subprocess.run([python, "-c", code], capture_output=True, text=True, cwd="/")
    if result.returncode:
        return False, result.stderr.strip() or f"it crashed with the status {result.returncode}"
    return True, _last(result.stdout)


def _last(text: str) -> str:
    return text.strip().rpartition("\n")[2]


def _companions_python() -> str | None:
    script = gnuradio_tool("gnuradio-companion")
    words = Path(script).read_bytes().partition(b"\n")[0][2:].split() if script else []
    return shutil.which(os.fsdecode(words[-1])) if words else None


def _binary(package: str, name: str) -> Path | None:
    """Where an extension module lies, found without loading it."""
    spec = find_spec("gnuradio")
    roots = [
        *((spec and spec.submodule_search_locations) or []),
        *(f"{p}/gnuradio" for p in sys.path),
    ]
    found = PathFinder.find_spec(name, [f"{root}/{package}" for root in roots])
    return Path(found.origin) if found and found.origin else None


def _why_no_gnuradio(complaint: str) -> Finding:
    if _binary("gr", "gr_python") is None:
        right = _companions_python()
        return Finding(
            "FAIL",
            f"the wrong interpreter: {sys.executable} has no GNU Radio"
            if right
            else "GNU Radio is not installed",
            f"use {right}, or an environment made by: {right} -m venv --system-site-packages .venv"
            if right
            else "run ./dev setup in the source folder",
        )
    has_numpy, numpy = _probe("import numpy; print(numpy.__version__)")
    if (
        has_numpy
        and not numpy.startswith("1.")
        and re.search("(?i)numpy|initialization", complaint)
    ):
        return Finding(
            "FAIL",
            f"a NumPy mismatch: GNU Radio was built for NumPy 1, and this is {numpy}",
            f"{sys.executable} -m pip install 'numpy<2'",
        )
    return Finding("FAIL", f"GNU Radio cannot be imported: {_last(complaint)}", "reinstall it")


def _why_no_module(complaint: str) -> Finding:
    ours, theirs = _binary("svrdoa", "svrdoa_python"), _binary("gr", "gr_python")
    if ours is None:
        return Finding(
            "FAIL",
            f"gr-svrdoa is not installed for {sys.executable}",
            "activate its environment; after CMake, put its Python folder in PYTHONPATH",
        )
    if theirs and abi_tags(ours) != abi_tags(theirs):
        return Finding(
            "FAIL",
            f"a pybind11 mismatch: GNU Radio has {abi_tags(theirs)}, gr-svrdoa {abi_tags(ours)}",
            "remove any pybind11 that pip installed, delete the build folder, and build again",
        )
    return Finding(
        "FAIL",
        f"gr-svrdoa cannot be imported: {_last(complaint)}",
        "build it again if GNU Radio has changed since; after CMake, run sudo ldconfig",
    )


def _lack_of(name: str) -> Finding:
    package, purpose, needed = PACKAGES[name]
    # Left to itself, pip may bring a NumPy that GNU Radio cannot load.
    cure = f"{sys.executable} -m pip install {package} numpy=={version('numpy')}"
    if sys.prefix == "/usr":
        cure = f"install python3-{name.lower()} with the system's packages, or use ./dev setup"
    return Finding("FAIL" if needed else "note", f"{package} is missing, for {purpose}", cure)


def _companion() -> Iterator[Finding]:
    python = _companions_python()
    if python is None:
        yield Finding("note", "Companion is not installed", "Debian: gnuradio; conda: gnuradio-grc")
        return
    searching = (
        "import os; from gnuradio import gr; from gnuradio.grc.core.Config import Config; "
        "more = [gr.prefix()] * ('install_prefix' in Config.__init__.__code__.co_varnames); "
        "print(os.pathsep.join(Config(gr.version(), *more, prefs=gr.prefs()).block_paths))"
    )
    searched = _probe(searching, python)[1].split(os.pathsep)
    if any(os.path.exists(f"{folder}/{ONE_BLOCK}") for folder in searched):
        yield Finding("ok", "Companion finds the blocks")
    elif own := installed_blocks():
        cure = f"start it with: svrdoa grc, or set GRC_BLOCKS_PATH={own}"
        yield Finding("note", "Companion, started by itself, cannot find the blocks", cure)
    else:
        yield Finding("FAIL", "Companion cannot find the blocks, and nor can this", "install again")
    if not _probe("import gnuradio.svrdoa", python)[0]:
        text = f"Companion, started by itself, runs {python}, which cannot import gr-svrdoa"
        yield Finding("note", text, "start it with: svrdoa grc")


def examine() -> Iterator[Finding]:
    yield Finding("ok", f"Python {sys.version.split()[0]}, {sys.executable}")
    works, text = _probe(
        "import numpy; from gnuradio import gr; print(gr.version(), 'on NumPy', numpy.__version__)"
    )
    yield Finding("ok", f"GNU Radio {text}") if works else _why_no_gnuradio(text)
    if not works:
        return
    works, text = _probe(
        "from gnuradio import svrdoa as s; "
        "print(s.__version__, 'in', s.__path__[0] + '; vector target', s.vector_target())"
    )
    yield Finding("ok", f"gr-svrdoa {text}") if works else _why_no_module(text)
    if not works:
        return
    missing = [_lack_of(name) for name in PACKAGES if find_spec(name) is None]
    yield from missing
    if any(finding.level == "FAIL" for finding in missing):
        return
    works, text = _probe(
        "from gnuradio import svrdoa as s; a = s.Array.kraken(0.2); "
        "r = s.covariance(s.Simulator(a, 4e8, azimuth=60).generate(4096)); "
        "found = s.SvrCfa(s.train(a, 4e8)).estimate(r, 4096).azimuth; "
        "assert abs(found - 60) < 1, found; print(f'{found:.1f}')"
    )
    text = f"a simulated source at 60 degrees gives {_last(text)}"
    yield Finding("ok", text) if works else Finding("FAIL", text, "install again")
    yield from _companion()


def report() -> int:
    """Prints the findings, and returns the exit status."""
    failed = False
    for level, text, cure in examine():
        print(f"{level:5} {text}" + f"\n      cure: {cure}" * bool(cure), flush=True)
        failed |= level == "FAIL"
    return int(failed)


if __name__ == "__main__":
    sys.exit(report())

import os
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

import gnuradio

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

#: All that depends on the compiler or on GNU Radio's scheduler, and a use of every other library.
SMOKE = (
    "kernels/",
    "blocks/",
    "formats/",
    "library/test_models.py",
    "radios/test_kraken.py",
    "station/test_serving.py",
    "station/test_station.py",
    "command/test_companion.py::test_a_mistake",
    "command/test_companion.py::test_all_five_blocks",
    "command/test_doctor.py",
    "command/test_maps.py::test_a_map_and_a_relay",
    "command/test_training.py::test_from_an_annotated_sweep",
    "display/test_windows.py::test_the_view_shows",
    "test_docs.py::test_a_pages_commands_and_snippets_run_in_order[README",
)


def pytest_addoption(parser):
    parser.addoption("--build-tree", help="test a CMake build folder, not the installed module")


def pytest_configure(config):
    # The workers that start after this already fill the cores.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    if folder := config.getoption("--build-tree"):
        gnuradio.__path__.insert(0, f"{folder}/test_modules/gnuradio")


def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.removeprefix("tests/").startswith(SMOKE):
            item.add_marker("smoke")


def pytest_generate_tests(metafunc):
    if "vector_target" in metafunc.fixturenames:
        from gnuradio import svrdoa

        metafunc.parametrize("vector_target", svrdoa.vector_targets(), indirect=True)


@pytest.fixture
def vector_target(request):
    """Runs a test on each instruction set that this processor has."""
    from gnuradio import svrdoa

    svrdoa.set_vector_target(request.param)
    assert svrdoa.vector_target() == request.param
    yield request.param
    svrdoa.set_vector_target(svrdoa.vector_targets()[0])


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture(scope="session")
def real_data():
    """Finds a file of public measurements in the folder that SVRDOA_DATA names."""

    def find(name):
        path = Path(os.environ.get("SVRDOA_DATA", ""), name).resolve()
        if "SVRDOA_DATA" not in os.environ or not path.exists():
            pytest.skip(f"needs {name} in the folder that SVRDOA_DATA names")
        return path

    return find


@pytest.fixture
def companion_home(tmp_path_factory, monkeypatch):
    """Companion keeps its cache of block definitions here, for all of this process's tests."""
    home = tmp_path_factory.getbasetemp() / "home"
    home.mkdir(exist_ok=True)
    monkeypatch.setenv("HOME", str(home))


@pytest.fixture
def command(tmp_path):
    """Runs svrdoa in a scratch folder, without a display."""

    def run(*arguments, fails=False):
        result = subprocess.run(
            [sys.executable, "-m", "gnuradio.svrdoa.cli", *map(str, arguments)],
            cwd=tmp_path,
            env={name: value for name, value in os.environ.items() if "DISPLAY" not in name},
            capture_output=True,
            text=True,
            timeout=100,
        )
        assert "Traceback" not in result.stderr, result.stderr
        assert (result.returncode != 0) == fails, result.stderr
        return result

    return run


@pytest.fixture
def compiled(command, tmp_path, companion_home, request):
    """Compiles an example with grcc, after replacing text in it, and makes its flowgraph."""

    def make(name, *replacements):
        text = (request.config.rootpath / f"examples/{name}.grc").read_text()
        for old, new in replacements:
            assert old in text
            text = text.replace(old, new)
        (tmp_path / "graph.grc").write_text(text)
        command("grc", "--compile", "-o", tmp_path, "graph.grc")
        return runpy.run_path(str(tmp_path / f"{name}.py"))[name]()

    return make

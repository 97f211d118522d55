import signal
import subprocess
import time

import pytest

from flowgraphs import wait_until
from gnuradio import svrdoa
from processes import SVRDOA, running


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("mistakes")
    for name in ("scene", "hollow"):
        subprocess.run(
            [*SVRDOA, "simulate", name, "--datatype", "cu8", "--duration", "2"],
            cwd=path,
            check=True,
        )
    (path / "hollow.sigmf-data").unlink()
    svrdoa.train(svrdoa.Array.uca(5, 0.3), 433.92e6).save(path / "other.json")
    with (path / "huge.csv").open("wb") as sparse:
        sparse.truncate(2 * 10**9)
    return path


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("estimate scene --frequency 433.92", "hertz"),
        ("view scene --frequency 433.92", "display"),
        ("serve scene --port 0 --frequency 433.92", "hertz"),
        ("estimate scene --rate 2.4 --bandwidth 25k", "band"),
        ("estimate scene --offset 0.1 --bandwidth 0.025", "Hz"),
        ("estimate scene --offset 434M --bandwidth 25k", "outside"),
        ("estimate kraken://127.0.0.1:1 --array kraken:0.2 --frequency 433.92", "MHz"),
        ("simulate new --frequency 433.92", "hertz"),
        ("estimate scene --array kraken:200", "metres"),
        ("scan scene --array kraken:200", "metres"),
        ("estimate scene --offset 600k --bandwidth 25k", "outside"),
        ("estimate scene --model other.json", "another array"),
        ("estimate hollow.sigmf-meta", "hollow.sigmf-data"),
        ("estimate scene --model absent.json", "absent.json"),
        ("estimate scene --snapshots 99999999999999999999", "snapshots"),
        ("estimate scene -o absent/table.csv", "no folder"),
        ("estimate scene --array uca:1000000000:0.2", "2 to 64"),
        ("scan scene --bins 1000", "power of two"),
        ("locate huge.csv", "limit"),
        ("locate scene.sigmf-data", "--track"),
        ("locate tcp://nowhere", "HOST:PORT"),
        ("simulate new --duration 1e9", "free"),
        ("demo --no-window --snapshots 1000000000", "snapshots"),
        ("demo --no-window --plot picture.doc", "doc"),
    ],
)
def test_a_mistake_gets_one_line_and_a_failing_status(folder, arguments, cause):
    result = subprocess.run(
        ["env", "-u", "DISPLAY", "-u", "QT_QPA_PLATFORM", *SVRDOA, *arguments.split()],
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=30,
    )
    assert result.returncode in (1, 2)
    assert "Traceback" not in result.stderr
    (line,) = (line for line in result.stderr.splitlines() if line.startswith("Error"))
    assert cause in line
    assert result.stderr.endswith(line + "\n")


def whole_rows(text):
    assert text.endswith("\n")
    assert len({line.count(",") for line in text.splitlines()}) == 1
    return text.count("\n")


def test_a_closed_pipe_ends_it_quietly(folder):
    with running(*SVRDOA, "estimate", "scene", "--snapshots", 8, cwd=folder) as process:
        assert process.stdout.readline().startswith("time_s")
        process.stdout.close()
        assert process.wait(20) in (0, 1, 141)
        assert process.stderr.read() == ""


@pytest.mark.parametrize("kind", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_whole_rows(folder, kind):
    with running(*SVRDOA, "estimate", "scene", "--snapshots", 2, cwd=folder) as process:
        first = process.stdout.readline()
        time.sleep(0.2)  # until it is stuck in a write to the full pipe
        process.send_signal(kind)
        time.sleep(0.3)
        assert 1 < whole_rows(first + process.stdout.read()) < 10**6
        assert process.wait(20) == 130
        assert "Traceback" not in process.stderr.read()


def test_an_interrupted_file_is_whole(folder, tmp_path):
    options = ["--snapshots", 64, "--overlap", 63, "-o", tmp_path / "t.csv"]
    with running(*SVRDOA, "estimate", "scene", *options, cwd=folder) as process:
        wait_until(lambda: any(path.stat().st_size for path in tmp_path.iterdir()))
        process.send_signal(signal.SIGINT)
        assert process.wait(20) in (0, 130)
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]
    assert whole_rows((tmp_path / "t.csv").read_text()) > 1


def test_a_full_disk_is_named(folder):
    with running(*SVRDOA, "estimate", "scene", "-o", "/dev/full", cwd=folder) as process:
        assert process.wait(20) == 1
        assert process.stderr.read().count("No space left") == 1

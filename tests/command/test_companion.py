import ast
import json
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import yaml

import reference
from flowgraphs import listen, run, started, wait_until
from gnuradio import svrdoa, zeromq
from processes import fetch, free_port

EXAMPLES = Path(__file__).parents[2] / "examples"


def assert_follows(graph, start, elevation=30):
    truth = start + 20 * (np.arange(200) + 0.5) / 100
    for sink in (graph.svr_cfa_azimuth, graph.music_azimuth):
        azimuth = np.array(sink.data())
        assert np.abs(reference.wrap(azimuth - truth)).max() < 0.5
        assert np.all((azimuth >= 0) & (azimuth < 360))
    np.testing.assert_allclose(graph.svr_cfa_elevation.data(), elevation, atol=1)


def test_all_five_blocks_follow_a_source_across_north(compiled):
    graph = compiled("five_blocks")
    run(graph)
    assert_follows(graph, 340)
    assert graph.svr_cfa_azimuth.data()[99] > 359
    assert graph.svr_cfa_azimuth.data()[101] < 1


def test_changing_a_variable_reaches_every_block(compiled):
    graph = compiled("five_blocks")
    graph.set_frequency(5e8)
    graph.set_array(svrdoa.Array.kraken(0.22))
    run(graph)
    assert (graph.model.frequency, graph.features.frequency()) == (5e8, 5e8)
    assert_follows(graph, 340)


def test_the_variables_take_any_layout_and_a_saved_model(compiled, tmp_path):
    positions = [(0, 0, 0), (0.3, 0, 0.2), (0.6, 0.1, 0), (0, 0.3, -0.1), (0.2, 0.5, 0.1)]
    svrdoa.train(svrdoa.Array(positions), 433.92e6).save(tmp_path / "m.json")
    graph = compiled(
        "five_blocks",
        ("layout: uca", f"layout: custom, positions: '{positions}'"),
        ("origin: ideal", f"origin: file, path: '{tmp_path}/m.json'"),
    )
    run(graph)
    assert_follows(graph, 340)


@pytest.mark.parametrize(
    ("fields", "array"),
    [
        (
            "layout: ula, spacing: 1e8/frequency, azimuth_range: '-80, 80', "
            "elevation_range: '[-20, -20]'",
            svrdoa.Array.ula(5, 0.25, azimuth_range=(-80, 80), elevation_range=(-20, -20)),
        ),
        (
            "layout: ura, rows: '2', columns: '3', spacing: '0.3', allow_ambiguous: 'True'",
            svrdoa.Array.ura(2, 3, 0.3, allow_ambiguous=True),
        ),
    ],
)
def test_the_array_block_makes_lines_and_panels_that_look_down(compiled, fields, array):
    last = "- [source, '4', covariance, '4']"
    graph = compiled(
        "five_blocks",
        ("layout: uca", fields),
        ("elevation: '30'", "elevation: '-20'"),
        (last, last + "\n- [source, '5', covariance, '5']" * (len(array) == 6)),
    )
    graph.set_frequency(4e8)
    assert graph.array == array
    run(graph)
    assert_follows(graph, 340, elevation=-20)


def first_bearing(graph):
    messages = listen(graph, graph.finder)
    graph.start()
    try:
        wait_until(lambda: any(message["valid"] for message in messages()))
    finally:
        graph.stop()
        graph.wait()
    return next(message["azimuth_deg"] for message in messages() if message["valid"])


def test_the_recording_example_runs(compiled, command, tmp_path, monkeypatch):
    command("simulate", "scene")
    monkeypatch.chdir(tmp_path)
    assert first_bearing(compiled("from_recording")) == pytest.approx(60, abs=0.3)


def test_the_kraken_example_runs(compiled):
    scene = svrdoa.Simulator(svrdoa.Array.kraken(0.2), 433.92e6, sample_rate=2.4e6)
    with closing(svrdoa.SimulatedServer("kraken://127.0.0.1:0", scene, 433.92e6)) as server:
        graph = compiled("from_kraken", ("kraken://127.0.0.1", server.address))
        assert first_bearing(graph) == pytest.approx(60, abs=0.3)


def test_the_usrp_example_runs_on_a_stand_in(compiled, monkeypatch):
    def stand_in(arguments, frequency, sample_rate, channels, gain, **options):
        return svrdoa.uca_source(svrdoa.Array.kraken(0.2), frequency, sample_rate=sample_rate)

    monkeypatch.setattr(svrdoa, "usrp_source", stand_in)
    assert first_bearing(compiled("from_usrp")) == pytest.approx(60, abs=0.3)


def test_the_three_examples_differ_only_in_their_source():
    graphs = [yaml.safe_load(path.read_text()) for path in EXAMPLES.glob("from_*.grc")]
    rest = [([b for b in g["blocks"] if b["name"] != "source"], g["connections"]) for g in graphs]
    assert rest == [rest[0]] * 3


def test_the_calibrator_and_the_recording_sink_work_from_their_definitions(compiled, tmp_path):
    graph = yaml.safe_load((EXAMPLES / "from_recording.grc").read_text())
    states = {"coordinate": [0, 0], "rotation": 0, "state": "enabled"}
    graph["blocks"][3:] = [
        {
            "name": name,
            "id": f"svrdoa_{name}",
            "parameters": {"array": "array", **own},
            "states": states,
        }
        for name, own in {
            "uca_source": {"sample_rate": "1e6", "phase_deg": "50", "azimuth": "90"},
            "phase_calibrator": {"azimuth": "90"},
            "recording_sink": {"path": str(tmp_path / "r")},
        }.items()
    ]
    pairs = [("uca_source", "phase_calibrator"), ("phase_calibrator", "recording_sink")]
    graph["connections"] = [[a, str(n), b, str(n)] for a, b in pairs for n in range(5)]
    original = (EXAMPLES / "from_recording.grc").read_text()
    running = compiled("from_recording", (original, yaml.safe_dump(graph)))
    running.start()
    wait_until(lambda: running.recording_sink.writer.count > 70_000)
    running.stop()
    running.wait()
    samples = svrdoa.open_recording(tmp_path / "r").between(66_000, 70_000).read()
    found = svrdoa.Music(running.model).estimate(svrdoa.covariance(samples), 4000)
    assert found.azimuth == pytest.approx(90, abs=0.2)


@pytest.mark.parametrize("example", sorted(path.name for path in EXAMPLES.glob("*.grc")))
def test_every_example_is_valid_in_companion(command, example, tmp_path, companion_home):
    command("grc", "--compile", "-o", tmp_path, EXAMPLES / example)
    assert ast.parse((tmp_path / example).with_suffix(".py").read_text()).body


def test_the_drive_example_serves_and_logs(compiled, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scene = svrdoa.Simulator(svrdoa.Array.kraken(0.2), 433.92e6, sample_rate=2.4e6)
    with closing(svrdoa.SimulatedServer("kraken://127.0.0.1:0", scene, 433.92e6)) as radio:
        graph = compiled(
            "drive",
            ("kraken://127.0.0.1", radio.address),
            ("gpsd: 127.0.0.1", "place: '(1, 2)', heading: '100'"),
            (
                "id: svrdoa_bearing_server\n  parameters: {}",
                "id: svrdoa_bearing_server\n  parameters: {port: '0'}",
            ),
        )
        with closing(graph.server), started(graph):
            wait_until(lambda: graph.log.rows > 2)
            reply = json.loads(fetch(f"http://127.0.0.1:{graph.server.web.port}/doa.json"))
    assert reply["bearing_deg"] == pytest.approx(40, abs=0.5)


def test_the_station_example_publishes(compiled):
    address = f"tcp://127.0.0.1:{free_port()}"
    graph = compiled("station", ("tcp://127.0.0.1:5551", address))
    messages = listen(graph, zeromq.sub_msg_source(address, 100, False), "out")
    with started(graph):
        wait_until(messages)
    assert messages()[0]["bearing_deg"] == pytest.approx(300, abs=1)


EDITING = """
import inspect, json, sys
from gnuradio import gr
from gnuradio.grc.core.Config import Config
from gnuradio.grc.core.platform import Platform

takes_prefix = "install_prefix" in inspect.signature(Config).parameters
newer = {"install_prefix": gr.prefix()} if takes_prefix else {}
platform = Platform(version="3.10", version_parts=("3", "10", "0"), prefs=gr.prefs(), **newer)
platform.build_library()
results = []
for path, name, key, wrong in json.loads(sys.argv[1]):
    def edited(graph, value):
        graph.get_block(name).params[key].set_value(value)
        graph.rewrite()
        graph.rewrite()  # Companion's cache of values is one pass behind
        graph.validate()
        return graph.is_valid()
    graph = platform.make_flow_graph(path)
    wires, right = graph.export_data()["connections"], graph.get_block(name).params[key].get_value()
    refused = not edited(graph, wrong)
    reopened = platform.make_flow_graph()
    reopened.import_data(graph.export_data())
    cured = edited(reopened, right)
    results.append([refused, cured, reopened.export_data()["connections"] == wires])
print(json.dumps(results))
"""


def test_a_mistake_in_a_variable_costs_no_wire_even_after_saving(companion_home, monkeypatch):
    monkeypatch.setenv("GRC_BLOCKS_PATH", str(EXAMPLES.parent / "grc"))
    mistakes = [
        ("array", "radius", "20"),
        ("array", "radius", "-1"),
        ("array", "radius", "nonsense"),
        ("model", "origin", "file"),  # with no file there
        ("model", "array", "renamed"),
    ]
    cases = [
        (str(EXAMPLES / f"{example}.grc"), *mistake)
        for example in ("five_blocks", "chain", "display", "from_usrp")
        for mistake in mistakes
    ]
    cases.append((str(EXAMPLES / "usrp_line.grc"), "array", "elevation_range", "(30, 0)"))
    command = [sys.executable, "-c", EDITING, json.dumps(cases)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-2000:]
    assert json.loads(result.stdout.splitlines()[-1]) == [[True, True, True]] * len(cases)


def test_a_slider_past_the_arrays_limit_stops_the_bearings_until_it_is_back(compiled):
    graph = compiled("five_blocks")
    graph.set_frequency(0)
    graph.set_frequency(1e11)
    run(graph)
    for sink in graph.svr_cfa_azimuth, graph.music_azimuth:
        assert np.isnan(sink.data()).tolist() == [True] * 200
        sink.reset()
    graph.svr_cfa_elevation.reset()
    graph.set_frequency(4e8)
    graph.source.set_azimuth(340)
    graph.two_seconds.reset()
    run(graph)
    assert_follows(graph, 340)


def test_an_estimators_later_port_works_without_the_earlier_ones(compiled):
    graph = compiled(
        "five_blocks",
        ("- [svr_cfa, '0', svr_cfa_azimuth, '0']", "- [svr_cfa, '1', svr_cfa_azimuth, '0']"),
        ("[music, '0', music_azimuth", "[music, '2', music_azimuth"),
        (
            "music_azimuth\n  id: blocks_vector_sink_x\n  parameters: {",
            "music_azimuth\n  id: blocks_vector_sink_x\n  parameters: {vlen: '360', ",
        ),
    )
    run(graph)
    assert np.argmax(graph.music_azimuth.data()[:360]) == 340
    np.testing.assert_allclose(graph.svr_cfa_azimuth.data(), 30, atol=1)


def test_the_open_chain_tracks_the_source_in_its_channel(compiled):
    graph = compiled("chain")
    messages = listen(graph, graph.tracker)
    graph.set_offset(np.inf)  # refused, and logged
    run(graph)
    assert [(round(each["azimuth_deg"]), each["track"]) for each in messages()] == [(60, 1)] * 4

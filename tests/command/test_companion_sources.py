"""Several sources, echoes and wide signals, from Companion's definitions of the blocks."""

from itertools import pairwise

import pytest
import yaml

from flowgraphs import listen, run

TWO = {"azimuth": "[60, 200]", "snr_db": "[20, 15]"}
AUTO = {"sources": "'auto'"}
NARROW = "covariance_estimator", {}
WIDE = "wideband_covariances", {"bins": "128"}


@pytest.fixture
def heard(compiled, request):
    """Runs the simulator into a chain of (block, parameters), and gives each track's azimuth."""

    def through(scene, *chain):
        original = (request.config.rootpath / "examples/chain.grc").read_text()
        graph = yaml.safe_load(original)
        named = {block["name"]: block for block in graph["blocks"]}
        named["source"]["parameters"] = {"array": "array", "sample_rate": "2e4", **scene}
        named["two_seconds"]["parameters"]["num_items"] = "20480"
        names = [name for name, _ in chain]
        graph["blocks"] = [named[name] for name in ("array", "model", "source", "two_seconds")] + [
            named["source"] | {"name": name, "id": f"svrdoa_{name}", "parameters": own}
            for name, own in chain
        ]
        graph["connections"] = [
            ["source", "0", "two_seconds", "0"],
            ["two_seconds", "0", names[0], "0"],
            *(["source", str(n), names[0], str(n)] for n in range(1, 5)),
            *([name, "0", after, "0"] for name, after in pairwise(names)),
        ]
        running = compiled("chain", (original, yaml.safe_dump(graph)))
        last = getattr(running, names[-1])
        messages = listen(running, last)
        run(running)
        return {each["track"]: each["azimuth_deg"] for each in messages()}, last

    return through


@pytest.mark.parametrize(
    "chain",
    [
        [NARROW, ("estimator", AUTO), ("tracker", {})],
        [NARROW, ("music_doa", {"array": "array", "sources_to_find": "2"})],
        [WIDE, ("wideband_estimator", {"bins": "128", **AUTO})],
        [WIDE, ("wideband_estimator", {"bins": "128", "records": "True", **AUTO}), ("tracker", {})],
    ],
    ids=lambda chain: "-".join(name for name, _ in chain[1:]),
)
def test_each_estimator_gives_a_track_for_each_source(heard, chain):
    assert heard(TWO, *chain)[0] == pytest.approx({1: 60, 2: 200}, abs=0.5)


def test_the_finder_can_be_told_to_combine_bins(heard):
    tracks, finder = heard(TWO, ("direction_finder", {"wideband": "True", **AUTO}))
    assert tracks == pytest.approx({1: 60, 2: 200}, abs=0.5)
    assert type(finder.estimator).__name__ == "wideband_estimator"


def test_a_saved_music_block_keeps_its_sources_for_the_spectrum(heard):
    tracks, music = heard(TWO, NARROW, ("music_doa", {"array": "array", "sources": "2"}))
    assert (list(tracks), music.sources(), music.spectrum()) == ([1], 1, ("music", 2))

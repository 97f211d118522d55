"""Damaged input either reads or is refused with a ValueError or an OSError, and quickly."""

import contextlib
import io
import json
import os
import socket
import tarfile

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import wire
from gnuradio import svrdoa
from gnuradio.svrdoa.blocks.messages import from_message, to_message
from gnuradio.svrdoa.formats.geometry import parse_array
from gnuradio.svrdoa.formats.survey_table import read_survey
from gnuradio.svrdoa.formats.sweep_table import read_sweep_table
from gnuradio.svrdoa.maps.live import RecentBearings
from gnuradio.svrdoa.protocols.gpsd import Gpsd
from gnuradio.svrdoa.protocols.replies import Replies
from gnuradio.svrdoa.radios.heimdall import Heimdall
from gnuradio.svrdoa.radios.kraken import Kraken

EXAMPLES = int(os.environ.get("SVRDOA_FUZZ", 150))
fuzz = settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck))
refused = contextlib.suppress(ValueError, OSError)

EDGES = [
    0,
    -1,
    1,
    2**31,
    2**63,
    2**64,
    10**400,
    1e-320,
    1e300,
    float("nan"),
    float("inf"),
    "",
    "../x",
    "\0",
]
VALUES = st.recursive(
    st.sampled_from([None, True, *EDGES]) | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(
            st.sampled_from(["point", "azimuth", "name", "coordinates"]), inner, max_size=2
        )
    ),
    max_leaves=5,
)
PIECES = st.sampled_from(
    [b"\xff" * 4, b"\0" * 4, b'"', b",", b";", b"\n", b"\r", b"-", b"e999", b"#"]
) | st.binary(max_size=4)
SPLICES = st.lists(
    st.tuples(st.integers(0, 10**6), st.integers(0, 4), PIECES), min_size=1, max_size=3
)
EDITS = st.lists(st.tuples(st.integers(0, 10**6), VALUES), min_size=1, max_size=2)


def spliced(data, splices, within=None):
    for place, removed, piece in splices:
        place %= min(within or len(data), len(data)) + 1
        data = data[:place] + piece + data[place + (len(piece) if within else removed) :]
    return data


def edited(document, edits):
    """As JSON, with some values replaced, at any depth."""
    document = json.loads(json.dumps(document))

    def slots(node):
        keys = (
            node
            if isinstance(node, dict)
            else range(len(node))[:2]
            if isinstance(node, list)
            else []
        )
        return [slot for key in keys for slot in [(node, key), *slots(node[key])]]

    for number, value in edits:
        node, key = (found := slots(document))[number % len(found)]
        node[key] = value
    return json.dumps(document)


def read_whole(path):
    recording = svrdoa.open_recording(path)
    assert recording.read().shape == (recording.channels, recording.count)
    recording.poses().at([0, recording.count])


META = {
    "global": {
        "core:datatype": "ci8",
        "core:num_channels": 3,
        "core:sample_rate": 1e6,
        "core:offset": 0,
        "core:trailing_bytes": 0,
        "core:dataset": "r.sigmf-data",
        "spatial:channel_index": 0,
        "krakensdr:track": [[0, 1, 2, 3], [1, 1, 2, 4]],
    },
    "captures": [
        {
            "core:sample_start": start,
            "core:global_index": 2 * start,
            "core:header_bytes": 0,
            "core:frequency": 4e8,
            "core:datetime": "2024-01-01T00:00:00Z",
            "core:geolocation": {"type": "Point", "coordinates": [2, 1]},
            "spatial:aperture_azimuth": 10,
            "spatial:element_geometry": [
                {"point": [x, y, 0]} for x, y in [(0, 0), (0.2, 0), (0, 0.2)]
            ],
        }
        for start in (0, 50)
    ],
    "annotations": [
        {"core:sample_start": 0, "core:sample_count": 9, "spatial:signal_bearing": {"azimuth": 1}}
    ],
}


@fuzz
@given(EDITS)
def test_sigmf_metadata(tmp_path, edits):
    (tmp_path / "r.sigmf-data").write_bytes(bytes(600))
    (tmp_path / "r.sigmf-meta").write_text(edited(META, edits))
    with refused:
        read_whole(tmp_path / "r")


@fuzz
@given(EDITS, SPLICES)
def test_sigmf_archives(tmp_path, edits, splices):
    collection = {
        "collection": {"core:streams": [{"name": "r"}], "krakensdr:track": [[0, 1, 2, 3]]}
    }
    members = {
        "r.sigmf-meta": json.dumps(META),
        "r.sigmf-data": "x" * 600,
        "c.sigmf-collection": edited(collection, edits),
    }
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        for name, text in members.items():
            (entry := tarfile.TarInfo(name)).size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    for content in (packed.getvalue(), spliced(packed.getvalue(), splices, within=4000)):
        (tmp_path / "a.sigmf").write_bytes(content)
        with refused:
            read_whole(tmp_path / "a.sigmf")


@fuzz
@given(SPLICES)
def test_heimdalls_frames_in_a_file(tmp_path, splices):
    (tmp_path / "a.iqf").write_bytes(spliced(wire.frame(np.ones((5, 16)), 0), splices, within=110))
    with refused:
        read_whole(tmp_path / "a.iqf")


@pytest.mark.parametrize("protocol", [Kraken, Heimdall])
@fuzz
@given(SPLICES)
def test_a_servers_stream(protocol, splices):
    samples = np.ones((5, 16)) / 4
    pieces = [
        wire.packet(samples) if protocol is Kraken else wire.frame(samples, k) for k in range(8)
    ]
    pieces[3] = spliced(pieces[3], splices, within=110)
    ours, theirs = socket.socketpair()
    with ours, theirs, refused:
        theirs.sendall(b"".join(pieces))
        theirs.shutdown(socket.SHUT_WR)
        for chunk in protocol(5, None).chunks(ours):
            if not isinstance(chunk, str):
                assert len(chunk.stored) == 5
                assert 0 < chunk.frequency < np.inf
                assert 0 < chunk.sample_rate < np.inf
                assert 0 <= chunk.time_ns < 2**64 * 10**9


@pytest.mark.parametrize(
    ("reader", "text"),
    [
        (lambda path: parse_array(str(path)), "channel,x,y\n0,0.25,0\n1,-0.1,0.2\n2,-0.1,-0.2\n"),
        (read_sweep_table, "file;angle;freq\na;1,5;4e8\nb;30;\n"),
        (read_survey, "lat,lon,rss_db,valid,tx_id\n1.5,2.5,-70,1,a\n1.6,2.4,,0,b\n"),
        (
            read_survey,
            "1, 30.0, 5, -40, 4e8, UCA, 1, N, 1.5, 2.5, 9, 9, GPS, R, R, R, R" + ", 1" * 360,
        ),
    ],
    ids=["array", "sweep", "survey", "kraken"],
)
@fuzz
@given(SPLICES)
def test_tables(tmp_path, reader, text, splices):
    for within in (None, 60):
        (tmp_path / "t.csv").write_bytes(spliced(text.encode(), splices, within))
        with refused:
            reader(tmp_path / "t.csv")


@fuzz
@given(EDITS)
def test_a_model_that_still_loads_is_the_same_model(tmp_path, request, edits):
    original = request.config.rootpath / "tests/library/learned_model_v1.json"
    (tmp_path / "m.json").write_text(edited(json.loads(original.read_text()), edits))
    with refused:
        loaded = svrdoa.Model.load(tmp_path / "m.json")
        np.testing.assert_array_equal(loaded.response(60), svrdoa.Model.load(original).response(60))


@fuzz
@given(EDITS)
def test_gpsds_reports(edits):
    report = {
        "class": "TPV",
        "mode": 3,
        "time": "2024-01-01T00:00:00Z",
        "lat": 1,
        "lon": 2,
        "speed": 3,
        "track": 4,
    }
    fixes = []
    Gpsd("127.0.0.1", fixes.append, str)._read(edited(report, edits).encode())
    assert all(abs(fix.lat) <= 90 and not np.isinf(fix).any() for fix in fixes)


@fuzz
@given(
    st.dictionaries(
        st.sampled_from(
            [
                "lat",
                "lon",
                "bearing_deg",
                "azimuth_deg",
                "azimuth_std_deg",
                "time_s",
                "frequency_hz",
                "station",
            ]
        ),
        st.floats() | st.text("ab", max_size=2) | st.none(),
    )
)
def test_messages_from_other_stations(fields):
    (message,) = from_message(to_message(fields)) or [{}]
    RecentBearings(1.0).add(message, 0.0)
    replies = Replies("a", message)
    assert len(replies.csv().split(b",")) == 377
    assert b"nan" not in replies.xml() + replies.json("", 0.0).lower()

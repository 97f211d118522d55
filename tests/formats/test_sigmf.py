import json

import numpy as np
import pytest
import sigmf

import reference
from gnuradio import svrdoa
from gnuradio.svrdoa.formats.recording import Label
from gnuradio.svrdoa.formats.sigmf_reader import read_sigmf
from gnuradio.svrdoa.formats.sigmf_writer import Capture, SigmfWriter

WIDE = [
    f"c{kind}_{order}e" for kind in ("f32", "f64", "i16", "i32", "u16", "u32") for order in "lb"
]


def write(folder, data, header=(), captures=({},), annotations=()):
    header = {"core:datatype": "cf32_le", "core:num_channels": 3, **dict(header)}
    document = {"global": header, "captures": list(captures), "annotations": list(annotations)}
    (folder / "r.sigmf-meta").write_text(json.dumps(document))
    (folder / "r.sigmf-data").write_bytes(data)
    return folder / "r.sigmf-meta"


def counting(first, end):
    """Three channels, in which sample k of channel n is k + n j."""
    return (np.arange(first, end)[:, None] + 1j * np.arange(3)).astype(np.complex64)


@pytest.mark.parametrize("datatype", [*WIDE, "ci8", "cu8"])
def test_every_datatype_is_written_as_the_sigmf_package_reads_it(tmp_path, rng, datatype):
    samples = 0.15 * reference.gaussian(rng, 3, 1001)
    writer = SigmfWriter(tmp_path / "r", 3, 1e6, np.eye(3, 2), datatype)
    writer.start_capture(Capture(1e8, 1704067200 * 10**9, 45.0, (51.5, -0.1), "run"))
    writer.write(samples)
    writer.labels.append(Label(0, 1001, 60.0, 10.0, "a <b>"))
    writer.close()

    theirs, ours = sigmf.fromfile(str(tmp_path / "r")), read_sigmf(tmp_path / "r")
    theirs.validate()
    step = 1 / 64 if datatype.endswith("8") else 1e-4
    np.testing.assert_allclose(theirs.read_samples().T, samples, atol=step)
    np.testing.assert_allclose(ours.read(), samples, atol=step / 2)
    assert theirs.get_annotations()[0]["spatial:signal_azimuth"] == 300  # clockwise
    assert ours.labels == writer.labels
    np.testing.assert_array_equal(ours.positions, np.eye(3, 2))


def test_unsigned_bytes_are_centred_between_the_middle_codes(tmp_path):
    path = write(tmp_path, bytes([0, 255, 127, 128, 255, 0]), {"core:datatype": "cu8"})
    expected = [-1 + 1j, (-1 + 1j) / 255, 1 - 1j]
    np.testing.assert_allclose(read_sigmf(path).read()[:, 0], expected, atol=1e-7)


def test_header_bytes_trailing_bytes_and_an_offset_are_skipped(tmp_path):
    data = b"abc" + counting(0, 4).tobytes() + b"defgh" + counting(4, 9).tobytes() + b"x" * 50
    captures = [
        {"core:sample_start": 1000, "core:header_bytes": 3},
        {"core:sample_start": 1004, "core:header_bytes": 5},
    ]
    path = write(tmp_path, data, {"core:offset": 1000, "core:trailing_bytes": 50}, captures)
    np.testing.assert_array_equal(read_sigmf(path).read(), counting(0, 9).T)


def test_calibration_is_left_out_and_lost_samples_count_as_time(tmp_path):
    captures = [
        {"core:sample_start": 0, "core:datetime": "2024-01-01T00:00:00.25Z"},
        {"core:sample_start": 2, "spatial:calibration": {"caltype": "xcorr"}},
        {"core:sample_start": 4, "krakensdr:phase_state": 5},
        {"core:sample_start": 6, "core:global_index": 106},
    ]
    path = write(tmp_path, counting(0, 9).tobytes(), {"core:sample_rate": 100}, captures)
    recording = read_sigmf(path)
    assert recording.read()[0].tolist() == [0, 1, 6, 7, 8]
    assert [s.time_ns - 1704067200 * 10**9 for s in recording.segments] == [25 * 10**7, 131 * 10**7]


def test_a_recording_that_was_cut_short_ends_at_its_last_whole_sample(tmp_path):
    captures = [{"core:sample_start": 0}, {"core:sample_start": 100}]
    path = write(tmp_path, counting(0, 9).tobytes()[:-5], (), captures)
    np.testing.assert_array_equal(read_sigmf(path).read(), counting(0, 8).T)


def test_a_recording_per_channel_keeps_each_elements_height(tmp_path):
    points = np.array([(0, 0, 0), (0, 1, 0.5), (0, 0, 1)])
    for number, point in enumerate(points):
        writer = SigmfWriter(tmp_path / f"{number}", 1, 1e6, point[None])
        writer.start_capture(Capture(1e8))
        writer.write(np.ones((1, 8), np.complex64))
        writer.close()
    np.testing.assert_array_equal(svrdoa.open_recording(tmp_path).positions, points)


@pytest.mark.parametrize(("array", "seen"), [("uca:3:0.3", 20), ("ura:3:1:0.3", -20)])
def test_only_an_array_that_looks_upwards_folds_a_true_elevation(tmp_path, array, seen):
    note = {"core:sample_start": 0, "spatial:signal_bearing": {"azimuth": 30, "elevation": -20}}
    path = write(tmp_path, bytes(240), (), [{"core:frequency": 4e8}], [note])
    assert read_sigmf(path).labels == [Label(0, 10, 330, -20)]
    assert svrdoa.open_input(path, array).recording.labels == [Label(0, 10, 330, seen)]


def geometry(*points):
    return [{"spatial:element_geometry": [{"point": point} for point in points]}]


@pytest.mark.parametrize(
    ("header", "captures", "cause"),
    [
        ({"core:datatype": "rf32_le"}, [], "real"),
        ({"core:datatype": "complex64"}, [], "not a SigMF datatype"),
        ({"core:num_channels": 0}, [], "core:num_channels"),
        ({"core:sample_rate": "fast"}, [], "core:sample_rate"),
        ({"core:dataset": "../secret"}, [], "beside it"),
        ({"core:dataset": "gone.bin"}, [], "gone.bin is missing"),
        ({}, [{"core:sample_start": 5}, {"core:sample_start": 1}], "order"),
        ({}, [{"core:datetime": "yesterday"}], "core:datetime"),
        ({}, geometry([0, 0, 0], [1, 0, 0]), "3 channels, but positions for 2"),
        ({"svrdoa:azimuth_range": [0, None]}, [], "svrdoa:azimuth_range"),
        ({}, geometry([0, 0, 0], [1, 0, 0], "x"), "element_geometry"),
    ],
)
def test_wrong_metadata_is_named(tmp_path, header, captures, cause):
    with pytest.raises(ValueError, match=cause):
        read_sigmf(write(tmp_path, bytes(240), header, captures))

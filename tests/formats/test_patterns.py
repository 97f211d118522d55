"""Element patterns and cables, as chambers, field solvers and network analysers give them."""

import shutil
import subprocess

import numpy as np
import pytest
from scipy.io import savemat

import reference
from distortion import DistortedRing
from gnuradio import svrdoa

RING, HERTZ = DistortedRing(5, 1), reference.FREQUENCY
AZIMUTHS, ELEVATIONS = np.arange(0, 360, 20.0), np.array([0.0, 20, 40])
ELEVATION, AZIMUTH = (each.ravel() for each in np.meshgrid(ELEVATIONS, AZIMUTHS, indexing="ij"))
RESPONSES = RING(AZIMUTH, ELEVATION)
DECIBELS, DEGREES = 20 * np.log10(np.abs(RESPONSES)), np.angle(RESPONSES, deg=True)
GRID = RESPONSES.reshape(3, 18, 5)


def write_table(path, columns):
    values = np.broadcast_arrays(*columns.values())
    rows = zip(*map(np.ravel, values), strict=True)
    path.write_text("\n".join(",".join(map(str, row)) for row in [columns, *rows]))
    return path


def assert_is_the_ring(pattern, frequency=None):
    np.testing.assert_allclose(pattern.responses, RESPONSES, atol=1e-9)
    np.testing.assert_allclose(pattern[1:3], [AZIMUTH, ELEVATION], atol=1e-9)
    np.testing.assert_equal(pattern.frequency, frequency)


def errors_of(model, responses, azimuth, elevation):
    found = svrdoa.SvrCfa(model).estimate(reference.exact_covariance(responses, 30), 1000)
    return reference.rms(reference.wrap(found.azimuth - azimuth)), reference.rms(
        found.elevation - elevation
    )


ANGLES = {"azimuth": AZIMUTH[:, None], "elevation": ELEVATION[:, None]}
LONG_TABLES = [
    ANGLES | {"element": range(5), "gain_db": DECIBELS, "phase_deg": DEGREES},
    ANGLES | {"Port": range(1, 6), "Gain (dBi)": DECIBELS, "Phase": DEGREES},
    ANGLES
    | {"ch": [f"rx{n}" for n in (2, 4, 6, 8, 10)], "Re": RESPONSES.real, "Im": RESPONSES.imag},
    {
        "Phi [deg]": AZIMUTH[:, None] - 360 * (AZIMUTH[:, None] > 180),
        "Theta [deg]": 90 - ELEVATION[:, None],
        "antenna": range(5),
        "mag": np.abs(RESPONSES),
        "phase (rad)": np.angle(RESPONSES),
    },
]


@pytest.mark.parametrize("columns", LONG_TABLES)
def test_a_table_with_a_row_for_each_element(tmp_path, columns):
    assert_is_the_ring(svrdoa.read_pattern(write_table(tmp_path / "p.csv", columns)))


@pytest.mark.parametrize(
    "names",
    [("gain_{}", "phase_{}"), ("Gain{} (dB)", "Phase{} (deg)"), ("ch{}_gain", "ch{}_phase")],
)
def test_a_table_with_columns_for_each_element(tmp_path, names):
    columns = {"az": AZIMUTH, "el": ELEVATION, "Frequency (MHz)": 434}
    for n in range(5):
        columns |= {names[0].format(n + 1): DECIBELS[:, n], names[1].format(n + 1): DEGREES[:, n]}
    assert_is_the_ring(svrdoa.read_pattern(write_table(tmp_path / "p.csv", columns)), 434e6)


def test_a_table_for_each_element_may_cut_through_the_zenith(tmp_path):
    back = AZIMUTH >= 180
    cuts = {"phi": AZIMUTH - 180 * back, "theta": np.where(back, -1, 1) * (90 - ELEVATION)}
    paths = [
        write_table(tmp_path / f"{n}.csv", cuts | {"gain": DECIBELS[:, n], "phase": DEGREES[:, n]})
        for n in range(5)
    ]
    assert_is_the_ring(svrdoa.read_pattern(paths))


def test_a_pattern_keeps_its_signed_elevations_at_up_to_1024_frequencies(tmp_path):
    def read(count):
        axes = {"az": [0, 90, 200], "el": [-30, 30], "f_MHz": 400 + np.arange(count)}
        savemat(tmp_path / "p.mat", axes | {"a": np.full((4, 3, 2, count), 1j)})
        return svrdoa.read_pattern(tmp_path / "p.mat")

    pattern = read(1024)
    assert (len(set(pattern.frequency)), set(pattern.elevation)) == (1024, {-30, 30})
    with pytest.raises(ValueError, match="1025 frequencies"):
        read(1025)


@pytest.mark.parametrize(
    "variables",
    [
        {"A": GRID, "az": AZIMUTHS, "el": ELEVATIONS},
        {"chamber": {"E": GRID.transpose(2, 1, 0), "phi": AZIMUTHS, "theta": 90 - ELEVATIONS}},
        {"gain_dB": DECIBELS.T, "phase_deg": DEGREES.T, "azimuth": AZIMUTH, "elevation": ELEVATION},
    ],
)
def test_a_matlab_files_axes_are_known_by_their_lengths(tmp_path, variables):
    savemat(tmp_path / "p.mat", variables | {"freq_MHz": 434, "note": "text"})
    assert_is_the_ring(svrdoa.read_pattern(tmp_path / "p.mat"), 434e6)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"phase_deg": None, "phase": np.angle(RESPONSES)}, "radians"),
        ({"azimuth": np.radians(AZIMUTH[:, None])}, "radians"),
        ({"element": None}, "two responses"),
        ({"phase_deg": None}, "gain_db and phase_deg"),
        ({"gain_db": None, "magnitude": DECIBELS}, "gain_db"),
        ({"azimuth": AZIMUTH[:, None] + np.arange(5)}, "same angles"),
        ({"azimuth": AZIMUTH[:, None] + np.eye(54, 5)}, "no response of element"),
    ],
)
def test_a_table_that_is_ambiguous_or_incomplete_is_refused(tmp_path, change, cause):
    columns = {name: each for name, each in (LONG_TABLES[0] | change).items() if each is not None}
    with pytest.raises(ValueError, match=f"p.csv: .*{cause}"):
        svrdoa.read_pattern(write_table(tmp_path / "p.csv", columns))


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"a": GRID, "b": GRID, "az": AZIMUTHS}, "keep only one"),
        ({"a": GRID[:, :5], "az": AZIMUTHS[:5], "el": ELEVATIONS}, "order is unknown"),
        ({"a": GRID, "az": AZIMUTHS[:7]}, "does not suit"),
        ({"a": GRID}, "needs azimuth"),
        (None, "no MATLAB file"),
    ],
)
def test_a_matlab_file_that_is_ambiguous_or_damaged_is_refused(tmp_path, variables, cause):
    (tmp_path / "p.mat").write_text("text")
    if variables:
        savemat(tmp_path / "p.mat", variables)
    with pytest.raises(ValueError, match=cause):
        svrdoa.read_pattern(tmp_path / "p.mat")


@pytest.mark.parametrize("about_each_element", [False, True])
def test_exact_patterns_train_both_angles(about_each_element):
    ideal = reference.steering(RING.array.positions, AZIMUTH, ELEVATION)
    responses = RESPONSES / ideal if about_each_element else RESPONSES
    model = svrdoa.train_on_pattern(RING.array, HERTZ, (responses, AZIMUTH, ELEVATION, None))
    assert max(errors_of(model, RING(AZIMUTHS + 7, 30), AZIMUTHS + 7, 30)) < 0.1


@pytest.mark.filterwarnings("ignore::gnuradio.svrdoa.SweepWarning")
@pytest.mark.parametrize("pattern", [(RESPONSES.conj(), AZIMUTH), (RESPONSES, -AZIMUTH)])
def test_a_pattern_in_another_convention_is_refused(pattern):
    with pytest.raises(ValueError, match="counter-clockwise"):
        svrdoa.train_on_pattern(RING.array, HERTZ, (*pattern, ELEVATION, None))


def run_nec(path, positions, cards):
    """Loaded dipoles of 7 segments."""
    wires = [
        f"GW {n + 1} 7 {x:.5f} {y:.5f} -.16 {x:.5f} {y:.5f} .16 .002"
        for n, (x, y) in enumerate(positions)
    ]
    loads = [f"LD 4 {n + 1} 4 4 50 0" for n in range(len(positions))]
    path.write_text("\n".join(["CE", *wires, "GE 0", *loads, "FR 0 1 0 0 434 0", *cards, "EN\n"]))
    subprocess.run(
        ["nec2c", "-i", path.name, "-o", f"{path.stem}.out"], cwd=path.parent, check=True
    )
    return path.with_suffix(".out")


@pytest.mark.skipif(not shutil.which("nec2c"), reason="needs nec2c")
def test_a_model_from_necs_radiation_patterns_finds_the_waves_that_nec_receives(command, tmp_path):
    positions = svrdoa.Array.kraken(0.2).positions
    driven = [(f"EX 0 {n + 1} 4 0 1 0", "RP 0 7 25 1000 0 0 15 15") for n in range(5)]
    files = [run_nec(tmp_path / f"{n}.nec", positions, cards) for n, cards in enumerate(driven)]
    command("train", "--array", "kraken:0.2", "--pattern", *files)
    one_file = run_nec(tmp_path / "all.nec", positions, np.ravel(driven))
    np.testing.assert_allclose(svrdoa.read_pattern(one_file)[0], svrdoa.read_pattern(files)[0])

    waves = [(f"PT 1 {n + 1} 4 4", "EX 1 1 9 0 65 7 0 0 40", "XQ") for n in range(5)]
    received = svrdoa.read_pattern(run_nec(tmp_path / "in.nec", positions, np.ravel(waves)))
    responses = received.responses / np.abs(received.responses).mean()
    assert received.azimuth.tolist() == list(range(7, 360, 40))
    learned, ideal = (
        errors_of(model, responses, received.azimuth, 25)
        for model in (
            svrdoa.Model.load(tmp_path / "model.json"),
            svrdoa.train(svrdoa.Array(positions), 434e6),
        )
    )
    assert max(learned) < 0.2
    assert max(ideal) > 5


LENGTHS = np.array([1, 1.3, 0.8, 2.5, 1.05])  # metres, at two thirds of the speed of light


def write_cable(path, length, form="MA", step=5, bend=0):
    megahertz = np.arange(100, 1000, step)
    through = 10 ** (-0.4 * length / 20) * np.exp(-2j * np.pi * megahertz * length / 200)
    through *= np.exp(-1j * np.radians(bend) * ((megahertz - 435) / 100) ** 2)
    pairs = {
        "MA": (np.abs(through), np.angle(through, deg=True)),
        "DB": (20 * np.log10(np.abs(through)), np.angle(through, deg=True)),
        "RI": (through.real, through.imag),
    }
    rows = [f"{f} 0 0 {a} {b} 0 0 0 0" for f, a, b in zip(megahertz, *pairs[form], strict=True)]
    path.write_text("\n".join(["! a cable", f"# MHz S {form} R 50", *rows]))
    return path


@pytest.mark.parametrize("form", ["MA", "DB", "RI"])
def test_touchstone_files_give_each_cables_gain_phase_and_delay(tmp_path, form):
    paths = [write_cable(tmp_path / f"{n}.S2P", each, form) for n, each in enumerate(LENGTHS)]
    found, seconds = svrdoa.read_cables(paths, 433.92e6, 2.4e6), (LENGTHS - 1) / 2e8
    np.testing.assert_allclose(found.gain_db, -0.4 * (LENGTHS - 1), atol=1e-6)
    np.testing.assert_allclose(
        reference.wrap(found.phase_deg + 360 * 433.92e6 * seconds), 0, atol=1e-6
    )
    np.testing.assert_allclose(found.delay, 2.4e6 * seconds, atol=1e-9)


@pytest.mark.parametrize(
    ("bends", "megahertz"), [((0, 0), (100, 995)), ((0, 2.9), (335, 535)), ((3, 3), (100, 995))]
)
def test_cables_hold_as_far_as_their_files_differ_by_a_delay_alone(tmp_path, bends, megahertz):
    paths = [write_cable(tmp_path / f"{n}.s2p", 1 + n, bend=each) for n, each in enumerate(bends)]
    found = svrdoa.read_cables(paths, 435e6)
    assert found.passive
    np.testing.assert_allclose(np.divide(found.usable_range, 1e6), megahertz)


def test_a_calibration_from_cables_corrects_a_recording_far_from_its_frequency(command, tmp_path):
    paths = [write_cable(tmp_path / f"{n}.s2p", each) for n, each in enumerate(LENGTHS)]
    assert "--frequency" in command("calibrate", *paths, fails=True).stderr
    command("calibrate", *paths, "--frequency", "433.92M")
    array, phases = svrdoa.Array.kraken(0.2), -360 * 300e6 * LENGTHS / 2e8
    samples = svrdoa.Simulator(array, 300e6, faults=svrdoa.Faults(phase_deg=phases)).generate(9000)
    for n, row in enumerate(samples):
        row.tofile(tmp_path / f"{n}.raw")
    options = "--array", "kraken:0.2", "--frequency", "300M", "--calibration", "calibration.json"
    last = command("estimate", *(f"{n}.raw" for n in range(5)), *options).stdout.splitlines()[-1]
    assert float(last.split(",")[3]) == pytest.approx(60, abs=0.3)


@pytest.mark.parametrize(
    ("count", "step", "hertz", "cause"),
    [(1, 5, 434e6, "2 ports"), (2, 5, 2e9, "covers 100 to"), (2, 50, 434e6, "turns too far")],
)
def test_cables_that_do_not_tell_enough_are_refused(tmp_path, count, step, hertz, cause):
    with pytest.raises(ValueError, match=cause):
        svrdoa.read_cables([write_cable(tmp_path / "a.s2p", 2.5, step=step)] * count, hertz)

"""One model across a band."""

import numpy as np
import pytest

import reference
from distortion import DistortedRing
from gnuradio import svrdoa

AZIMUTH = np.arange(5, 360, 20)


def swept(ring, rng, megahertz, azimuth=AZIMUTH):
    """The ring's elements are half a wavelength apart at 470 MHz."""
    ratios = np.array(megahertz)[:, None] / 470
    azimuth = np.broadcast_to(azimuth, (len(ratios), np.shape(azimuth)[-1]))
    pairs = zip(azimuth, ratios, strict=True)
    matrices = [ring.measure(rng, around, 0, 25, 200, 1 / ratio) for around, ratio in pairs]
    sweep = svrdoa.Sweep(matrices, azimuth, 0, reference.FREQUENCY * ratios)
    return svrdoa.train(ring.array, sweep.frequency[0], sweep)


def scores(model, ring, megahertz):
    """The RMSE, the median error bar, and the share of errors within the 95% interval."""
    rng = np.random.default_rng(1)
    azimuth = rng.uniform(0, 360, 300)
    matrices = ring.measure(rng, azimuth, 0, 20, 100, 470 / megahertz)
    found = svrdoa.SvrCfa(model, reference.FREQUENCY * megahertz / 470).estimate(matrices, 100)
    errors = np.abs(reference.wrap(found.azimuth - azimuth))
    covered = np.mean(errors <= 1.96 * found.azimuth_std)
    return reference.rms(errors), np.median(found.azimuth_std), covered


def test_three_frequencies_do_as_well_between_them_as_a_sweep_on_the_spot(rng, tmp_path):
    ring = DistortedRing(5, 2, cables_deg=90)
    ring.delays *= 1.5
    model = swept(ring, rng, [400, 435, 470])
    assert list(model.report.frequency_rmse.values()) == [pytest.approx(0, abs=0.3)]
    model.save(tmp_path / "m.json")
    for megahertz in (417, 453):
        error, _, covered = scores(svrdoa.Model.load(tmp_path / "m.json"), ring, megahertz)
        assert error <= 1.2 * scores(swept(ring, rng, [megahertz]), ring, megahertz)[0]
        assert covered >= 0.9


def test_the_error_bar_grows_away_from_a_single_frequency(rng):
    ring = DistortedRing(5, 2)
    model = swept(ring, rng, [434])
    errors, bars, covered = np.transpose([scores(model, ring, f) for f in (434, 438, 446, 420)])
    assert bars[0] < 0.2 < bars[1] < bars[2] / 2 < 2
    assert errors[2] < 4
    assert covered.min() >= 0.9
    with pytest.raises(ValueError, match="outside the range"):
        scores(model, ring, 320)


def test_close_frequencies_stay_apart(rng):
    ring = DistortedRing(3, 0, cables_deg=90)
    ring.delays *= 8
    model = swept(ring, rng, np.linspace(400, 470, 281), rng.uniform(0, 360, (281, 1)))
    assert max(scores(model, ring, megahertz)[0] for megahertz in (401.1, 434.6, 468.9)) < 0.4


def test_cables_too_unequal_for_the_frequencies_are_named(rng):
    ring = DistortedRing(5, 3, cables_deg=90)
    ring.delays *= 3
    with pytest.warns(svrdoa.SweepWarning, match="whole turns"):
        model = swept(ring, rng, [400, 470], AZIMUTH[::2])
    assert scores(model, ring, 435)[1] > 20 > 2 > scores(model, ring, 470)[1]

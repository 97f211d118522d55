"""The displays and the Qt examples, on arrays that have a mirror or a field of view."""

import numpy as np
import pytest
from PyQt5 import QtCore, QtTest

from flowgraphs import started
from gnuradio import svrdoa
from screens import angle_of, colour_at, says

FREQUENCY = 433.82e6


def shown_for(array, heading=None, **fields):
    display = svrdoa.bearing_display(heading, array=array)
    display.widget.resize(700, 600)
    display.widget.show()
    display.widget.add({"valid": True, "azimuth_std_deg": 1.0, "elevation_deg": 0.0} | fields)
    display.widget.redraw()
    return display.widget


def is_lit(dial, angle, radius):
    spot = radius * np.sin(np.radians(angle)), radius * np.cos(np.radians(angle))
    return colour_at(dial, *spot).sum() > 110


@pytest.mark.parametrize("array", [None, svrdoa.Array.ula(4, 0.3)])
def test_both_answers_are_drawn_and_named(application, array):
    shown = shown_for(array, 100, azimuth_deg=30.0, mirror_azimuth_deg=150.0)
    assert shown.headlines[0].text().startswith("bearing 70.0° or 310.0° ± 2.0°")
    assert angle_of(shown.compass.needles[0].line) == pytest.approx(70)
    assert angle_of(shown.compass.mirrors[0].line) == pytest.approx(310)
    assert set(shown.history.points[0].getData()[1]) == {70, 310}
    assert shown.close()


def test_a_line_shows_a_cone_and_claims_no_elevation(application):
    shown = shown_for(svrdoa.Array.ula(4, 0.3), azimuth_deg=30.0, mirror_azimuth_deg=150.0)
    x, y = shown.sky.cones[0].getData()
    elevation, azimuth = np.radians(90 - 180 * np.hypot(x, y)), -np.arctan2(x, y)
    np.testing.assert_allclose(np.cos(elevation) * np.sin(azimuth), 0.5, atol=1e-6)
    assert np.degrees([elevation.min(), elevation.max()]) == pytest.approx([-60, 60], abs=0.1)
    assert "elevation" not in shown.headlines[0].text()
    assert shown.close()


def test_an_upright_line_shows_its_elevation_and_is_not_called_overhead(application):
    shown = shown_for(svrdoa.Array([(0, 0, 0), (0, 0, 0.3)]), elevation_deg=-20.0)
    assert shown.headlines[0].text() == "no bearing,  elevation -20°"
    assert "overhead" not in shown.status.text()
    np.testing.assert_allclose(np.hypot(*shown.sky.cones[0].getData()), 110 / 180)
    assert shown.close()


def test_the_field_of_view_is_lit_and_turns_with_the_heading(application, watch):
    panel = svrdoa.Array.ura(2, 4, 0.3, azimuth_range=(-20, 60), elevation_range=(-30, 30))
    shown = shown_for(panel, 100, azimuth_deg=0.0, elevation_deg=-15.0)
    watch(lambda: is_lit(shown.compass, 45, 0.7))
    lit = [is_lit(shown.compass, bearing, 0.7) for bearing in (35, 45, 115, 125, 280)]
    assert lit == [False, True, True, False, False]
    assert [is_lit(shown.sky, 75, radius) for radius in (0.4, 0.62, 0.9)] == [False, True, True]
    assert np.hypot(*shown.sky.trails[0].getData()) == pytest.approx([105 / 120])
    assert shown.close()


def test_the_sky_plot_grows_for_a_source_below_the_horizon(application):
    fields = {"azimuth_deg": 40.0, "mirror_azimuth_deg": 40.0, "mirror_elevation_deg": -50.0}
    shown = shown_for(None, elevation_deg=50.0, **fields)
    assert shown.headlines[0].text() == "azimuth 40.0° ± 2.0°,  elevation 50° or -50°"
    assert np.hypot(*shown.sky.trails[0].getData()) == pytest.approx([40 / 150, 140 / 150])
    assert shown.close()


@pytest.mark.parametrize(("view", "behind"), [(None, [255, 127, 0]), ((-90, 90), [25, 25, 25])])
def test_the_waterfalls_key_shows_the_mirror_or_the_view(application, view, behind):
    array = svrdoa.Array.ula(2, 0.3, azimuth_range=view)
    waterfall = svrdoa.waterfall_display(array=array).widget
    waterfall.redraw()
    assert waterfall.hues.image[[30, 150], 0].tolist() == [[255, 127, 0], behind]


def test_the_waterfall_keeps_time_when_windows_are_slow(application, monkeypatch):
    waterfall = svrdoa.waterfall_display(bins=64).widget
    for seconds in 100.0, 102.0:
        monkeypatch.setattr("time.monotonic", lambda now=seconds: now)
        waterfall.add(np.zeros((1, 64)), np.zeros((1, 64)), FREQUENCY, 2e3)
        waterfall.redraw()
    assert waterfall.rows.any(axis=(1, 2)).sum() == 21


def test_the_demo_keeps_to_a_lines_field_of_view(application, watch):
    from gnuradio.svrdoa.windows.playground import NOTE, Playground

    demo = Playground(svrdoa.Array.ula(4, 0.3, azimuth_range=(110, 250)), FREQUENCY, 30, 20, 64)
    learned, slider = demo.display.widget.headlines[0], demo.controls.sliders["azimuth"]
    assert (slider.minimum(), slider.maximum()) == (110, 250)

    def script():
        slider.setValue(215)
        watch(lambda: demo.controls.note.text() == NOTE and says(learned, 215, 1.5))
        return demo.window.close()

    demo.station.run(until=script)


@pytest.fixture
def stand_in(monkeypatch):
    """Makes a simulated line of `usrp_source`, with these phases in its channels."""

    def use(phases, azimuth):
        def make(arguments, frequency, sample_rate, channels, gain, **options):
            scene = {"signal": "tone", "tone_offset": 100e3, "azimuth": azimuth, "snr_db": 10}
            line, faults = svrdoa.Array.ula(channels, 0.3), svrdoa.Faults(phase_deg=phases)
            return svrdoa.uca_source(
                line, frequency, sample_rate=sample_rate, faults=faults, **scene
            )

        monkeypatch.setattr(svrdoa, "usrp_source", make)

    return use


def test_the_example_of_a_line_shows_both_answers(
    application, watch, compiled, stand_in, tmp_path, monkeypatch, rng
):
    phases = np.array([0, 70, -120, 40])
    through_a_splitter = np.exp(1j * np.radians(phases))[:, None] * rng.normal(size=4096)
    svrdoa.Calibration.measure(through_a_splitter, FREQUENCY, 1e6).save(tmp_path / "twinrx.json")
    monkeypatch.chdir(tmp_path)
    stand_in(phases, 145)
    graph = compiled("usrp_line")
    graph.show()
    compass = graph.compass.widget.compass
    with started(graph):
        watch(lambda: says(graph.compass.widget.headlines[0], 35))
        watch(lambda: len(compass.spectrum.getData()[0]))
    assert angle_of(compass.mirrors[0].line) == pytest.approx(360 - 145, abs=1)
    assert np.hypot(*compass.spectrum.getData())[[35, 145]].min() > 0.9
    graph.hide()


def test_the_two_channel_example_is_calibrated_again_after_a_tuning(
    application, watch, compiled, stand_in, monkeypatch
):
    for name in "HOLD", "SILENCE":
        monkeypatch.setattr(f"gnuradio.svrdoa.display.bearing_view.{name}", 0.4)
    stand_in([0, 110], 0)
    graph = compiled("two_channels")
    graph.show()
    shown = graph.compass.widget

    def calibrate_and_find(azimuth):
        graph.source.set_azimuth(0)
        flushed = graph.source.nitems_written(0) + 2_000_000  # more than the buffers hold
        watch(lambda: graph.source.nitems_written(0) > flushed)
        QtTest.QTest.mouseClick(graph.button, QtCore.Qt.LeftButton)
        watch(lambda: says(shown.headlines[0], 0))
        graph.source.set_azimuth(azimuth)
        watch(lambda: says(shown.headlines[0], azimuth))

    with started(graph):
        watch(lambda: shown.status.text() == "not calibrated")
        calibrate_and_find(320)
        graph.set_frequency(440e6)
        graph.source.set_faults(svrdoa.Faults(phase_deg=[0, -65]))
        watch(lambda: shown.headlines[0].text() == "no bearing" and "calibr" in shown.status.text())
        calibrate_and_find(25)
    assert " or " not in shown.headlines[0].text()
    graph.hide()

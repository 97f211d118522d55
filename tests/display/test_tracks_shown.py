"""Several tracks on the compass, and the demo's second source and echo."""

import numpy as np
import pytest
from PyQt5 import QtCore, QtGui

from flowgraphs import started
from gnuradio import svrdoa
from screens import angle_of, colour_at, says


@pytest.fixture
def shown(application, monkeypatch):
    """A compass, whose `hear(time, *tracks)` takes an interval's (number, azimuth, SNR) tuples."""
    widget = svrdoa.bearing_display().widget
    widget.resize(700, 600)
    widget.show()

    def hear(seconds, *tracks, **fields):
        with monkeypatch.context() as clock:
            clock.setattr("time.monotonic", lambda: seconds)
            for rank, (track, azimuth, snr_db) in enumerate(tracks):
                own = {"source": rank, "track": track, "azimuth_deg": azimuth, "snr_db": snr_db}
                widget.add(
                    {"valid": True, "azimuth_std_deg": 0.5, "elevation_deg": 0} | own | fields
                )
            widget.redraw()
        labels = widget.headlines[0], *widget.lines[0]
        return [label.text().partition(" ±")[0] for label in labels if label.text()]

    widget.hear = hear
    yield widget
    widget.close()


def needles(widget):
    drawn = [each for each in widget.compass.needles if len(each.line.getData()[0])]
    return {each.name.toPlainText(): round(360 - angle_of(each.line)) for each in drawn}


def test_each_track_has_a_needle_a_line_and_a_colour_that_lasts(shown):
    texts = shown.hear(100, (2, 200, 15), (1, 40, 10))
    assert texts == ["track 2:  azimuth 200.0°", "track 1:  azimuth 40.0°"]
    assert needles(shown) == {"1": 40, "2": 200}
    shown.hear(100.1, (1, 45, 20), (2, 195, 15))
    assert [set(points.getData()[1]) for points in shown.history.points[:2]] == [
        {40, 45},
        {195, 200},
    ]
    red, green, _ = colour_at(shown.compass, -0.3 * np.sqrt(0.5), 0.3 * np.sqrt(0.5))
    assert green > red + 50


def test_the_headline_changes_only_for_a_clearly_stronger_track(shown):
    shown.hear(100, (1, 40, 10), (2, 200, 9))
    assert shown.hear(100.1, (2, 200, 11), (1, 40, 10))[0].startswith("track 1")
    assert shown.hear(100.2, (2, 200, 15), (1, 40, 10))[0].startswith("track 2")


def test_a_track_that_falls_silent_leaves_the_compass(shown):
    shown.hear(100, (1, 40, 10), (2, 200, 9))
    assert len(shown.hear(100.1, (2, 200, 9))) == 2
    assert shown.hear(100.4, (2, 200, 9)) == ["azimuth 200.0°"]
    assert needles(shown) == {"": 200}
    assert (shown.hear(102), needles(shown)) == (["no bearing"], {})


def test_a_crowd_shows_its_best_six(shown):
    assert len(shown.hear(100, *[(k + 1, 15 * k + 5, 30 - k) for k in range(20)])) == 6
    assert sorted(needles(shown).values()) == [5, 20, 35, 50, 65, 80]


@pytest.mark.parametrize(
    ("heading", "deviation", "text"), [(None, 0.1, "+5.0°/s"), (90, 0.1, "-5.0°/s"), (None, 3, "")]
)
def test_a_rate_is_shown_once_it_is_beyond_doubt(shown, heading, deviation, text):
    shown.heading = heading
    shown.hear(100, (1, 40, 10), azimuth_rate_deg_s=5.0, azimuth_rate_std_deg_s=deviation)
    assert "".join(word for word in shown.headlines[0].text().split(",  ") if "/s" in word) == text


def drag(application, compass, handle, azimuth):
    canvas, turned = compass.getViewWidget(), np.radians(azimuth)
    goal = QtCore.QPointF(-np.sin(turned), np.cos(turned))
    start, end = (canvas.mapFromScene(compass.vb.mapViewToScene(at)) for at in (handle.pos(), goal))
    kinds, left, none = QtCore.QEvent, QtCore.Qt.LeftButton, QtCore.Qt.NoButton
    for kind, spot, button, held in (
        (kinds.MouseMove, start, none, none),
        (kinds.MouseButtonPress, start, left, left),
        (kinds.MouseMove, end, none, left),
        (kinds.MouseButtonRelease, end, left, none),
    ):
        QtCore.QThread.msleep(20)  # pyqtgraph drops moves that come faster
        places = spot, canvas.viewport().mapToGlobal(spot)
        event = QtGui.QMouseEvent(kind, *places, button, held, QtCore.Qt.NoModifier)
        application.sendEvent(canvas.viewport(), event)


def test_a_student_drags_a_second_source_and_an_echo_into_the_demo(application, watch):
    from gnuradio.svrdoa.windows.playground import NOTE, Playground

    demo = Playground(svrdoa.Array.kraken(0.25), 433.92e6, 0, 20, 256)
    shown, sliders = demo.display.widget, demo.controls.sliders
    for name in ("phase_deg", "gain_db", "coupling", "pattern"):
        sliders[name].setValue(0)
    (learned, ideal), second = shown.headlines, shown.lines[0][0]

    def script():
        watch(lambda: demo.controls.note.text() == NOTE and says(learned, 20) and says(ideal, 20))
        drag(application, shown.compass, demo.handles["E"], 90)
        assert sliders["echo_azimuth"].value() == pytest.approx(90, abs=1)
        watch(lambda: says(learned, 20) and says(ideal, 20, 30) and not says(ideal, 20, 3))
        sliders["echo"].setValue(0)
        drag(application, shown.compass, demo.handles["B"], 225)
        watch(lambda: says(learned, 20) and says(second, 225, 2))
        return demo.window.close()

    demo.station.run(until=script)


def test_the_example_has_sliders_for_two_sources_and_an_echo(application, watch, compiled):
    graph = compiled("tracks")
    graph.show()
    shown = graph.compass.widget
    with started(graph):
        watch(lambda: says(shown.headlines[0], 60) and says(shown.lines[0][0], 200))
        graph.set_second_azimuth(290)
        graph.set_echo(0.3)
        graph.set_echo_azimuth(170)
        watch(lambda: says(shown.headlines[0], 60, 10) and says(shown.lines[0][0], 290, 3))
    assert (list(graph.source.echo()), list(graph.source.echo_azimuth())) == ([0.3], [170])
    graph.hide()

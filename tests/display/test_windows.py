import runpy
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from PyQt5 import QtCore, QtTest

from flowgraphs import collect, run, started, take
from gnuradio import gr, svrdoa
from processes import SVRDOA, running
from screens import angle_of, colour_at, says


def click(waterfall, megahertz, button=QtCore.Qt.LeftButton):
    canvas = waterfall.plot.getViewWidget()
    spot = canvas.mapFromScene(waterfall.plot.vb.mapViewToScene(QtCore.QPointF(megahertz, 5)))
    QtTest.QTest.mouseClick(canvas.viewport(), button, pos=spot)


def test_the_view_shows_the_bearing_and_a_click_tunes_to_another(
    application, watch, command, tmp_path
):
    sources = "--azimuth 330 --azimuth 200 --snr 20 --snr 0 --tone-offset 100k --tone-offset -250k"
    command(
        "simulate",
        "scene",
        "--signal",
        "tone",
        "--elevation",
        30,
        "--duration",
        0.5,
        *sources.split(),
    )
    from gnuradio.svrdoa.windows.view import open_view

    source = svrdoa.open_input(tmp_path / "scene", heading=100)
    station = svrdoa.Station(source, live=True, loop=True)
    window = open_view(station)
    shown, waterfall = window.widget(0), window.widget(1)

    def script():
        watch(lambda: says(shown.headlines[0], 130) and len(shown.compass.spectrum.getData()[0]))
        assert shown.headlines[0].text().startswith("bearing")
        assert angle_of(shown.compass.needles[0].line) == pytest.approx(130, abs=1)
        assert (
            colour_at(shown.compass, 0.5 * np.sin(np.radians(130)), 0.5 * np.cos(np.radians(130)))[
                1
            ]
            > 150
        )
        wedge = [angle_of(shown.compass.needles[0].wedge, k) for k in (1, -2)]
        assert wedge[0] < angle_of(shown.compass.needles[0].line) < wedge[1]
        peak = np.argmax(np.hypot(*shown.compass.spectrum.getData()))
        assert angle_of(shown.compass.spectrum, peak) == pytest.approx(130, abs=2)
        assert np.hypot(*shown.sky.trails[0].getData())[-1] == pytest.approx(2 / 3, abs=0.03)
        assert shown.history.points[0].getData()[1][-1] == pytest.approx(130, abs=1)

        watch(lambda: waterfall.rows[:15].any(axis=(1, 2)).all())
        assert colour_at(waterfall.plot, 434.02, 0.8).argmax() == 1  # 130 is green
        assert colour_at(waterfall.plot, 433.67, 0.8).argmax() == 2  # 260 is blue
        click(waterfall, 433.67)
        watch(lambda: says(shown.headlines[0], 260) and "433.6" in shown.status.text())
        assert waterfall.marker.isVisible()
        click(waterfall, 434.3)
        watch(lambda: shown.status.text() == "no signal")
        assert shown.headlines[0].text() == "no bearing"
        assert not len(shown.compass.needles[0].line.getData()[0])
        click(waterfall, 434.3, QtCore.Qt.RightButton)
        watch(lambda: says(shown.headlines[0], 130))
        return window.close()

    station.run(until=script)


def test_the_demo_learns_the_faults_that_its_sliders_make(application, watch):
    from gnuradio.svrdoa.windows.playground import NOTE, Playground

    demo = Playground(svrdoa.Array.kraken(0.25), 433.92e6, 30, 10, 64)
    (learned, ideal), sliders = demo.display.widget.headlines, demo.controls.sliders

    def script():
        watch(lambda: demo.controls.note.text() == NOTE and says(learned, 20, 1.5))
        watch(lambda: says(ideal, 357, 5))
        sliders["azimuth"].setValue(200)
        watch(lambda: says(learned, 200, 1.5))
        assert angle_of(demo.handles["A"].line) == pytest.approx(160)
        for name in ("phase_deg", "gain_db", "coupling", "pattern"):
            sliders[name].setValue(0)
        watch(lambda: says(ideal, 200) and says(learned, 200))
        sliders["elevation"].setValue(60)
        watch(lambda: learned.text().endswith("elevation 60\N{DEGREE SIGN}"))
        sliders["snr_db"].setValue(-20)
        watch(lambda: demo.display.widget.status.text() == "no signal")
        return demo.window.close()

    demo.station.run(until=script)


def test_a_screen_that_never_draws_does_not_hold_up_the_stream(application):
    array, graph = svrdoa.Array.kraken(0.2), gr.top_block()
    finder = svrdoa.direction_finder(svrdoa.train(array, 4e8), spectrum=True)
    display = svrdoa.bearing_display(spectrum=True)
    take(graph, svrdoa.uca_source(array, 4e8), finder, 5, 5000 * 1024)
    graph.connect((finder, 2), display)
    graph.msg_connect(finder, "doa", display, "doa")
    azimuths = collect(graph, finder)
    run(graph)
    assert len(azimuths.data()) == 5000


def test_the_status_says_why_nothing_comes(application, watch):
    from gnuradio.svrdoa.radios.server import CALIBRATING

    display = svrdoa.bearing_display(status=lambda: CALIBRATING)
    display.widget.show()
    watch(lambda: "calibrating" in display.widget.status.text())
    assert display.widget.close()


def test_the_example_docks_both_displays_by_their_hints(
    application, watch, command, tmp_path, request, companion_home
):
    text = (request.config.rootpath / "examples/display.grc").read_text()
    (tmp_path / "display.grc").write_text(
        text.replace("gui_hint: '0,0,1,1'", "gui_hint: '0,0,1,1', status_of: source")
    )
    command("grc", "--compile", "-o", tmp_path, "display.grc")
    graph = runpy.run_path(str(tmp_path / "display.py"))["display"]()
    for column, block in enumerate((graph.compass, graph.waterfall)):
        assert graph.top_grid_layout.itemAtPosition(0, column).widget() is block.widget
    graph.source.status = lambda: "warming up"
    graph.show()
    watch(lambda: graph.compass.widget.status.text() == "warming up")
    with started(graph):
        watch(lambda: says(graph.compass.widget.headlines[0], 130))
        graph.set_azimuth(10)
        watch(
            lambda: (
                says(graph.compass.widget.headlines[0], 90) and graph.waterfall.widget.rows.any()
            )
        )
    graph.hide()


def test_ctrl_c_closes_the_demo_cleanly(application, tmp_path):
    with running(*SVRDOA, "demo", cwd=tmp_path) as demo:
        time.sleep(4)
        assert demo.poll() is None
        demo.send_signal(signal.SIGINT)
        assert "Traceback" not in demo.communicate(timeout=30)[1]
        assert demo.returncode >= 0
    assert not list(tmp_path.iterdir())


def test_everything_else_imports_without_qt():
    script = "import sys; sys.modules['PyQt5'] = None; from gnuradio.svrdoa import *; "
    script += "from gnuradio import svrdoa; print(direction_finder); svrdoa.bearing_display"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "direction_finder" in result.stdout
    assert "need PyQt5 and pyqtgraph" in result.stderr

import math

import numpy as np

from gnuradio import svrdoa


def test_the_dial_keeps_counting_from_north_while_the_heading_is_unknown(application, monkeypatch):
    shown = svrdoa.bearing_display().widget
    seen = []
    for second, heading in enumerate((100.0, math.nan, 130.0)):
        monkeypatch.setattr("time.monotonic", lambda now=second: now)
        shown.add({"valid": True, "azimuth_deg": 40, "azimuth_std_deg": 1, "heading_deg": heading})
        shown.redraw()
        has_needle = bool(np.isfinite(shown.compass.needles[0].line.getData()[0]).any())
        seen.append((shown.compass.titleLabel.text, shown.headlines[0].text()[:12], has_needle))
    assert seen == [
        ("bearing", "bearing 60.0", True),
        ("bearing", "no heading, ", False),
        ("bearing", "bearing 90.0", True),
    ]

import json
import math

import numpy as np
import pytest

from drives import HOME, offset
from fake_gpsd import tpv
from gnuradio.svrdoa.library.driving.mount import Mount
from gnuradio.svrdoa.protocols.live_poses import LivePoses

START = 1_750_000_000


@pytest.fixture
def play(monkeypatch):
    """Hands pairs of an elapsed time and a report to new poses, which never connect."""

    def run(reports, **given):
        poses = LivePoses("127.0.0.1", str, keep=True, **given)
        for elapsed, report in reports:
            monkeypatch.setattr("time.time", lambda now=START + elapsed: now)
            poses.gpsd._read(json.dumps(report).encode())
        return poses

    return run


def fixes(*courses_and_speeds):
    return [
        (k, tpv(START + k, *HOME, track=course, speed=speed))
        for k, (course, speed) in enumerate(courses_and_speeds)
    ]


def test_the_heading_is_held_at_a_stop_and_kept_while_reversing(play):
    poses = play(fixes((70, 9), (70, 4), (311, 0.1), (12, 0.2), (250, 2), (250, 2), (70, 2)))
    pose = poses.at(START + np.arange(7))
    np.testing.assert_allclose(pose.heading_deg, 70)
    np.testing.assert_allclose(pose.speed, [9, 4, 0.1, 0.2, -2, -2, 2])


def test_a_car_that_has_not_moved_yet_has_no_heading(play):
    assert math.isnan(play(fixes((77, 0.2), (78, 0.1))).at(START + 0.5).heading_deg)


def test_a_compass_wins_until_it_falls_silent_and_a_replay_agrees(play):
    compass = [(k / 4, {"class": "ATT", "heading": 100 + k}) for k in range(12)]
    poses = play(sorted(compass + fixes(*[(90, 5)] * 9), key=lambda pair: pair[0]))
    for each in (poses, poses.track().poses()):
        np.testing.assert_allclose(each.at(START + np.array([1.125, 7.5])).heading_deg, [104.5, 90])


@pytest.mark.parametrize(("known", "heading"), [({"magvar": -4.0}, 356), ({}, 90)])
def test_a_magnetic_heading_needs_the_variation(play, known, heading):
    reports = [
        (k, report)
        for k, fix in fixes(*[(90, 5)] * 4)
        for report in (fix | known, {"class": "ATT", "mheading": 0.0})
    ]
    assert play(reports).at(START + 2.5).heading_deg == heading


def test_a_receiver_that_gives_places_alone_has_a_heading_too(play):
    places = zip(*offset(HOME, -6.0 * np.arange(5), 6.0 * np.arange(5)), strict=True)
    reports = [{"class": "TPV", "mode": 3, "lat": lat, "lon": lon} for lat, lon in places]
    assert play(enumerate(reports)).at(START + 2).heading_deg == pytest.approx(315, abs=0.01)


def test_an_item_waits_until_the_late_heading_has_come(play):
    poses = play(fixes((10, 5), (20, 5), (30, 5)), mount=Mount(0, 0.6))
    poses.hold(START + 1.2, "early")
    poses.hold(START + 1.8, "late")
    assert poses.ready() == ["early"]
    assert poses.at(START + 1.2).heading_deg == pytest.approx(28)
    assert poses.ready(everything=True) == ["late"]

import numpy as np
import pytest

from drives import HOME, offset
from gnuradio import svrdoa
from gnuradio.svrdoa.library.driving.course import CourseFollower
from gnuradio.svrdoa.library.driving.mount import Mount
from reference import wrap

FACING = 73.0


def along_a_road(velocity, rng, column="course_deg", speed=True):
    """A car that faces one way. Its course is noise while it stands."""
    velocity = np.array(velocity, float)
    way = np.cumsum(velocity) - velocity / 2
    lat, lon = offset(HOME, way * np.sin(np.radians(FACING)), way * np.cos(np.radians(FACING)))
    course = np.where(velocity, FACING + 180 * (velocity < 0), rng.uniform(0, 360, len(way)))
    columns = {"lat": lat, "lon": lon} | {column: course} | {"speed": np.abs(velocity)}
    kept = {name: each for name, each in columns.items() if name and (speed or name != "speed")}
    return svrdoa.GpsTrack(np.arange(len(way)), **kept)


STOP = [9] * 5 + [6, 3] + [0] * 12 + [3, 6] + [9] * 5
PARKING = [9] * 5 + [5, 2, 0, 0] + [-2] * 6 + [0, 0, 2, 5] + [9] * 5
BACKING_OUT = [-2] * 5 + [0, 0, 2, 5] + [9] * 5


@pytest.mark.parametrize("velocity", [STOP, PARKING, BACKING_OUT])
@pytest.mark.parametrize(
    ("column", "speed"), [("course_deg", True), ("heading_deg", True), ("heading_deg", False)]
)
def test_the_heading_outlasts_stops_and_reversing(rng, velocity, column, speed):
    pose = along_a_road(velocity, rng, column, speed).poses().at(np.arange(len(velocity)))
    wrong = np.abs(wrap(pose.heading_deg - FACING)) > 0.1
    assert not wrong.any()
    assert np.isfinite(pose.heading_deg).all()
    assert np.all(pose.speed[np.less(velocity, 0)] < 0)


def test_places_alone_give_the_heading_too(rng):
    pose = along_a_road(PARKING, rng, "", False).poses().at(np.arange(len(PARKING)))
    np.testing.assert_allclose(pose.heading_deg, FACING, atol=0.1)


def test_a_walker_who_turns_round_is_not_reversing(rng):
    poses = along_a_road([1.4] * 9 + [0] + [-1.4] * 9, rng).poses()
    np.testing.assert_allclose(poses.at([4, 14]).heading_deg, [FACING, FACING + 180])


def test_live_reversing_ends_when_it_gets_too_fast():
    follower, gears = CourseFollower(), []
    for time_s, (course, speed) in enumerate([(10, 3), (0, 0), (190, 2), (190, 5), (190, 9)]):
        follower.add(time_s, *HOME, course, speed)
        gears.append(follower.reversed_legs[-1])
    assert gears == [False, False, True, True, False]


def test_a_held_heading_is_dropped_if_the_car_creeps_away_sideways():
    lat, lon = offset(HOME, np.r_[0, 0.5 * np.arange(60)], np.r_[-5, np.zeros(60)])
    track = svrdoa.GpsTrack(range(61), lat=lat, lon=lon, course_deg=0, speed=[5] + [0.5] * 60)
    np.testing.assert_equal(track.poses().at([10, 55]).heading_deg, [0, np.nan])


def test_a_turntables_heading_is_a_compass():
    track = svrdoa.GpsTrack(range(9), lat=48, lon=11, heading_deg=40 * np.arange(9))
    assert track.poses().at(2.5).heading_deg == 100


def test_a_lag_is_taken_out_only_of_the_source_that_had_it():
    mount, turning = Mount(3.0, 0.5, "course"), 10 * np.arange(9)
    for column, heading in (("course_deg", 35), ("compass_deg", 30)):
        track = svrdoa.GpsTrack(range(9), lat=48, lon=11, speed=5, **{column: turning})
        assert track.poses(mount).at(3).heading_deg == heading


@pytest.mark.parametrize(("stated", "limit"), [(True, 2.0), (False, 5.0)])
def test_a_noisy_town_drive_keeps_its_heading_at_stops(stated, limit):
    drive = svrdoa.SimulatedDrive.in_town(900, seed=2)
    columns = drive.gps_track().columns
    kept = columns if stated else {name: columns[name] for name in ("time_s", "lat", "lon")}
    times = np.arange(5, 900, 0.3)
    heading = svrdoa.GpsTrack(**kept).poses(Mount(0, drive.gps_lag)).at(times).heading_deg
    error = np.abs(wrap(heading - drive.route.heading(times)))
    standing = ~drive.route.velocity(times).any(axis=1)
    assert standing.mean() > 0.1
    assert np.isfinite(error).mean() > 0.97
    assert np.nanmedian(error) < limit
    assert np.nanmedian(error[standing]) < 3 * limit
    assert np.nanquantile(error, 0.98) < 10 * limit

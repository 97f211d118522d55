"""The radius holds the transmitter, however little or misleading the bearings are."""

import numpy as np
import pytest

from drives import at, compass, holds, logged, miss, town
from gnuradio.svrdoa.maps import Survey, locate

HIDES = np.array([200 - 350j, -260 - 300j, -350 + 200j])


def fix_of(columns, **options):
    (fix,) = locate(Survey(**columns), check_swapped=False, **options)
    return fix


def by_hand(errors):
    columns = logged(HIDES, compass(-HIDES) + errors, np.nan)
    return {name: columns[name] for name in ("lat", "lon", "bearing_deg")}


@pytest.mark.parametrize(
    ("minutes", "seeds", "usual"), [(1, 10, 10_000), (3, 10, 600), (12, 4, 150)]
)
def test_the_radius_holds_at_every_stage_of_a_drive_in_town(minutes, seeds, usual):
    fixes = [fix_of(town(100 + seed, 60 * minutes)) for seed in range(seeds)]
    assert np.mean([miss(fix) < fix.radius95_m for fix in fixes]) >= 0.9
    assert np.median([fix.radius95_m for fix in fixes]) < usual
    assert not any(fix.velocity_mps for fix in fixes)


def past_a_wall(rng, metres):
    """The first 250 m see only a wall. The transmitter is at HOME."""
    road = np.arange(0, metres, 4.0) - 600 - 800j
    target = np.where(road.real < -350, -470 - 740j, 0)
    return logged(road, rng.normal(compass(target - road), 2), road.real / 10)


def test_bearings_that_meet_beside_a_short_road_may_be_a_wall(rng):
    fix = fix_of(past_a_wall(rng, 250))
    assert miss(fix) < fix.radius95_m
    assert min(miss(place, at(-470 - 740j)) for place in fix.candidates) < 30
    assert "wall" in fix.caution


def test_a_wall_is_forgotten_further_on(rng):
    fix = fix_of(past_a_wall(rng, 1500))
    assert miss(fix) < fix.radius95_m < 200
    assert not fix.candidates


def test_a_walk_round_a_transmitter_is_not_taken_for_a_wall(rng):
    path = 150 * np.exp(1j * np.linspace(0, 6, 300))
    fix = fix_of(logged(path, rng.normal(compass(-path), 3), 2.0 * np.arange(300)))
    assert miss(fix) < fix.radius95_m < 25


def test_a_few_bearings_without_an_error_are_taken_to_be_by_hand(rng):
    fixes = [fix_of(by_hand(rng.normal(0, 20, 3))) for _ in range(20)]
    assert np.mean([miss(fix) < fix.radius95_m for fix in fixes]) >= 0.9
    assert np.mean([holds(fix.region) for fix in fixes]) >= 0.9
    assert np.median([fix.radius95_m for fix in fixes]) < 600
    assert {fix.error_deg for fix in fixes} == {20}


def test_the_error_can_be_stated_or_set():
    columns = by_hand(0)
    stated, given = fix_of(columns | {"bearing_std_deg": 30}), fix_of(columns, error_deg=2)
    assert (stated.error_deg, given.error_deg) == (30, 2)
    assert 5 * given.radius95_m < fix_of(columns).radius95_m < stated.radius95_m
    assert max(miss(stated), miss(given)) < 2
    assert fix_of(town(0, 60), error_deg=9).error_deg == 9


@pytest.mark.parametrize("error", [0, -1, 91, np.nan])
def test_an_impossible_error_is_refused(error):
    with pytest.raises(ValueError, match="at most 90 degrees"):
        fix_of(by_hand(0), error_deg=error)


def test_real_bearings_to_radio_collars_are_covered(real_data):
    bearings, collars = (
        np.genfromtxt(real_data(name), delimiter=",", names=True, dtype=None, encoding="utf-8")
        for name in ("collar_bearings.csv", "collar_places.csv")
    )
    found = []
    for name, *place in collars:
        own = bearings[bearings["tx_id"] == name]
        fix = fix_of({column: own[column] for column in ("lat", "lon", "bearing_deg")})
        found.append([miss(fix, place), fix.radius95_m])
    assert np.less(*np.transpose(found)).sum() >= 21
    assert np.median(found, axis=0)[1] < 400

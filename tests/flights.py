"""Surveys of the simulated city that go on by advice, or at random, and how good they end up."""

import numpy as np

from drives import HOME, city_survey, offset, place_of, towards
from gnuradio.svrdoa import maps
from gnuradio.svrdoa.maps.city import SIDE, City

ALTITUDE = 100.0


def point_of(place):
    """In the city's metres, at the flight's altitude."""
    bearing, distance = towards(*HOME, (place.lat, place.lon))
    angle = np.radians(bearing[0])
    return np.array([distance[0] * np.sin(angle), distance[0] * np.cos(angle), ALTITUDE])


class Flight:
    """Measures the user's link, and with `relay` the base station's. Their places are 30 m off."""

    def __init__(self, seed, samples, relay=False, method="auto"):
        self.city, self.rng, self.method = City(seed), np.random.default_rng([seed, 1]), method
        self.ends = [self.city.user, self.city.base_station()][: 1 + relay]
        self.reported = [(*place_of(self.city.misplaced(end, 30)), end[2]) for end in self.ends]
        self.points, self.logs = np.empty((0, 3)), [[] for _ in self.ends]
        self.measure(self.city.flight(samples))

    def measure(self, points):
        self.points, self._maps = np.vstack([self.points, points]), None
        for log, end in zip(self.logs, self.ends, strict=True):
            log.append(city_survey(self.city, end, np.array(points)))

    def columns(self, end=0):
        log = self.logs[end]
        return {name: np.concatenate([part[name] for part in log]) for name in log[0]}

    @property
    def maps(self):
        self._maps = self._maps or [
            maps.RadioMap(maps.Survey(**self.columns(k)), place, self.method)
            for k, place in enumerate(self.reported)
        ]
        return self._maps

    def advised(self, reach, count):
        advise = maps.advise_relay if len(self.ends) == 2 else maps.advise_map
        return [point_of(each) for each in advise(*self.maps, reach, count)]

    def _within(self, reach):
        points = self.rng.uniform([0, 0, ALTITUDE], [SIDE, SIDE, ALTITUDE], (20_000, 3))
        return points[np.linalg.norm(points - self.points[-1], axis=1) <= reach]

    def at_random(self, reach, count):
        return self._within(reach)[:count]

    def in_the_gaps(self, reach, count):
        """Each as far as can be from all before it."""
        options, chosen = self._within(reach)[:1000], []
        gaps = np.linalg.norm(options[:, None] - self.points, axis=-1).min(axis=1)
        for _ in range(count):
            chosen.append(options[np.argmax(gaps)])
            gaps = np.minimum(gaps, np.linalg.norm(options - chosen[-1], axis=1))
        return chosen

    def go_on(self, choose, reach, rounds, count):
        for _ in range(rounds):
            self.measure(choose(self, reach, count))
        return self

    def error_db(self):
        """The map's RMS error, or how far the relay's weaker link is below the best place's."""
        grid = self.city.grid(50, ALTITUDE).reshape(-1, 3)
        if len(self.ends) == 1:
            found = self.maps[0].predict(*offset(HOME, *grid.T[:2])).rss_db
            return np.sqrt(np.mean((found - self.city.gain(self.city.user, grid)) ** 2))
        tried = np.vstack([grid, point_of(maps.place_relay(*self.maps))])
        weaker = np.min([self.city.gain(end, tried) for end in self.ends], axis=0)
        return weaker.max() - weaker[-1]

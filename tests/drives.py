"""Drives and surveys on the ellipsoid itself, which share no geometry with the product."""

import numpy as np
from pyproj import Geod
from scipy.stats import norm

EARTH = Geod(ellps="WGS84")
HOME = (48.1, 11.6)


def offset(origin, east, north):
    """Latitudes and longitudes, so many metres from a place."""
    east, north = np.broadcast_arrays(np.atleast_1d(east), north)
    start = np.full(east.shape, origin[1]), np.full(east.shape, origin[0])
    way = np.degrees(np.arctan2(east, north)), np.hypot(east, north)
    lon, lat, _ = EARTH.fwd(*(each.tolist() for each in (*start, *way)))
    return np.array(lat), np.array(lon)


def towards(lat, lon, target):
    """Bearings and distances."""
    lat, lon = np.atleast_1d(lat, lon)
    ends = lon, lat, 0 * lon + target[1], 0 * lat + target[0]
    bearing, _, distance = EARTH.inv(*(each.tolist() for each in ends))
    return np.mod(bearing, 360), np.array(distance)


def miss(fix, target=HOME):
    return towards(fix.lat, fix.lon, target)[1][0]


def holds(region, target=HOME):
    """Whether the corners wind round the target."""
    bearing = towards(*region, target)[0]
    return abs(np.sum((bearing - np.roll(bearing, 1) + 180) % 360 - 180)) > 180


def route(shape, rows):
    """East + j north of a transmitter about 1.5 km away."""
    along = np.linspace(-1, 1, rows)
    return {
        "line": 1500 * (along + 1j),
        "corner": np.where(along < 0, 1500 * (1 + 2 * along + 1j), 1500 * (1 + 1j - 2j * along)),
        "arc": 1500 * np.exp(1j * along),
        "head-on": 1500 + 700 * along + 0j,
    }[shape]


def drive(seed, shape="line", target=HOME, rows=600, heading_error=0, reflected=0.25, noise=3):
    """Columns for a Survey. In five stretches, the bearings point at a reflector."""
    rng = np.random.default_rng(seed)
    path = route(shape, rows) * np.exp(2j * np.pi * rng.random())
    lat, lon = offset(target, path.real, path.imag)
    bearing = towards(lat, lon, target)[0]
    stretches = np.array_split(np.arange(rows), 20)
    for k in rng.choice(20, round(20 * reflected), replace=False):
        own = stretches[k]
        wall = path[own[0]] + rng.uniform(200, 1000) * np.exp(2j * np.pi * rng.random())
        place = np.ravel(offset(target, wall.real, wall.imag))
        bearing[own] = towards(lat[own], lon[own], place)[0]
    return {"lat": lat, "lon": lon, "bearing_deg": rng.normal(bearing + heading_error, noise) % 360}


def strengths(seed, sources, rows=400):
    """Columns for a Survey of a square kilometre, and its equally strong transmitters."""
    rng = np.random.default_rng(seed)
    while True:
        places = rng.uniform(200, 800, (sources, 2))
        apart = np.linalg.norm(places - places[:, None], axis=-1) + 1e3 * np.eye(sources)
        if apart.min() > 250:
            break
    points = rng.uniform(0, 1000, (rows, 2))
    power = np.sum((np.sum((points[:, None] - places) ** 2, axis=-1) + 50**2) ** -1.5, axis=1)
    lat, lon = offset(HOME, *points.T)
    columns = {"lat": lat, "lon": lon, "rss_db": rng.normal(10 * np.log10(power), 4)}
    return columns, np.column_stack(offset(HOME, *places.T))


def city_survey(city, transmitter, points, origin=HOME):
    """Columns for a Survey of a simulated city."""
    lat, lon = offset(origin, *points.T[:2])
    rss = city.gain(transmitter, points, noisy=True)
    return {"lat": lat, "lon": lon, "alt_m": points[:, 2], "rss_db": rss}


def place_of(point, origin=HOME):
    return tuple(np.ravel(offset(origin, *point[:2])))


def write_csv(path, columns):
    rows = np.column_stack(np.broadcast_arrays(*columns.values()))
    np.savetxt(path, rows, "%.7f", ",", header=",".join(columns), comments="")
    return path


def through_a_line(columns, axis, rng, noise=2.0, heading_noise=0.0):
    """As a line along the compass direction `axis` reports them, with the wrong answer first."""
    cone = rng.normal(columns["bearing_deg"] - axis, noise)
    believed = rng.normal(axis + 0 * cone, heading_noise)
    answers = {"bearing_deg": believed - cone, "mirror_bearing_deg": believed + cone}
    return columns | {name: values % 360 for name, values in answers.items()}


def course(columns):
    """The compass direction from each row of a drive to the next."""
    lat, lon = columns["lat"].tolist(), columns["lon"].tolist()
    onwards = EARTH.inv(lon[:-1], lat[:-1], lon[1:], lat[1:])[0]
    return np.array([*onwards, onwards[-1]])


def _drift(rng, metres, length):
    """A unit random process along the road, which forgets over `length` metres."""
    knots = np.arange(0, metres[-1] + 2 * length, length)
    return 1.2 * np.interp(metres, knots, rng.normal(size=len(knots)))


def logged(points, bearing, times):
    """Columns for a Survey, from east + j north of HOME."""
    lat, lon = offset(HOME, points.real, points.imag)
    return {"lat": lat, "lon": lon, "bearing_deg": bearing % 360, "time_s": times}


def compass(vectors):
    return 90 - np.degrees(np.angle(vectors))


def town(seed, seconds, transmitter=lambda times: 0j, blocked=0.35, rate=2):
    """Columns for a Survey of a drive at 9 m/s, on streets 200 m apart, from about 1 km away.

    transmitter: gives east + j north of HOME at each time, or NaN while none is heard.
    Where the direct path is blocked, the bearings point at the wall that is strongest there. The
    array is turned by 3 degrees, errs by 2 with the azimuth, and sees weak echoes for 40 m each.
    """
    rng, times = np.random.default_rng(seed), np.arange(0, seconds, 1 / rate)
    corners, way = [complex(*rng.uniform(-100, 100, 2)) - 700 - 700j], 1
    while len(corners) < 100:
        turned = way * rng.choice([1, 1, 1j, -1j])
        ahead = corners[-1] + 200 * turned
        if max(abs(ahead.real), abs(ahead.imag)) < 1100:
            corners, way = [*corners, ahead], turned
    walls = rng.uniform(-1400, 1400, (150, 2)) @ [1, 1j]
    strength, turn, phase = rng.lognormal(0, 0.5, 150), rng.normal(0, 3), rng.uniform(0, 7)
    metres = 9 * times
    car = np.interp(metres, 200 * np.arange(100), corners)
    wall = walls[np.argmax(strength / np.abs(walls - car[:, None]), axis=1)]
    shadow, echoes = (_drift(np.random.default_rng([seed, n]), metres, n) for n in (110, 40))
    heard = transmitter(times) + 0 * car
    bearing = compass(np.where(shadow < norm.ppf(blocked), wall, heard) - car)
    azimuth = np.radians(compass(np.gradient(car)) - bearing)
    bearing += turn + 2.8 * np.sin(2 * azimuth + phase) + 2.5 * echoes + rng.normal(0, 3, len(car))
    on = np.isfinite(heard)
    return logged(car[on], bearing[on], times[on])


def from_stations(seed, places, transmitter, seconds=60, rate=5):
    """Columns for a Survey by stations at east + j north, each with a bias of 1.5 degrees."""
    rng = np.random.default_rng(seed)
    times = np.repeat(np.arange(0, seconds, 1 / rate), len(places))
    station = np.arange(len(times)) % len(places)
    points, bias = np.array(places)[station], rng.normal(0, 1.5, len(places))[station]
    bearing = rng.normal(compass(transmitter(times) - points) + bias, 2)
    return logged(points, bearing, times) | {"station": station, "bearing_std_deg": 2}


def at(point):
    """The latitude and longitude of east + j north."""
    return place_of([point.real, point.imag])

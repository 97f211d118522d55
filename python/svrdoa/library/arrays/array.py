"""Where an array's elements are, and where its sources can be."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..angles import direction_cosines, unit_vectors
from ..kernels import kernel

SPEED_OF_LIGHT = 299_792_458.0
Range = tuple[float, float]


class Array:
    """An array of 2 to 64 elements, in the order of their channels.

    positions: (N, 2) or (N, 3) in metres, x forward, y left and z up.
    wave_speed: metres per second; about 343 for sound.
    azimuth_range: degrees, counter-clockwise from the first to the second; by default all round.
    elevation_range: degrees; by default (0, 90) for a level array, and else (-90, 90). With
        (0, 0) only the azimuth is estimated. A line assumes the elevation nearest to 0.
    allow_ambiguous: run it even where two directions in view give the same phases.

    The other constructors take these last three too.
    """

    def __init__(
        self,
        positions: ArrayLike,
        wave_speed: float = SPEED_OF_LIGHT,
        *,
        azimuth_range: ArrayLike | None = None,
        elevation_range: ArrayLike | None = None,
        allow_ambiguous: bool = False,
    ) -> None:
        self._positions = np.array(positions, dtype=float)
        shape = self._positions.shape
        if shape[1:] not in ((2,), (3,)):
            transposed = "; are they transposed?" if shape[:1] in ((2,), (3,)) else ""
            raise ValueError(
                "positions must have the shape (elements, 2) or (elements, 3), with x, y and "
                f"optionally z for each, not {shape}{transposed}"
            )
        self._points = np.pad(self._positions, ((0, 0), (0, 3 - shape[1])))
        self._positions.flags.writeable = self._points.flags.writeable = False
        self._wave_speed = float(wave_speed)
        self._view: dict[str, Any] = {
            "azimuth_range": _range("azimuth", azimuth_range),
            "elevation_range": _range("elevation", elevation_range),
            "allow_ambiguous": bool(allow_ambiguous),
        }
        self._aperture = self.native().aperture()

    @classmethod
    def uca(
        cls,
        elements: int,
        radius: float,
        clockwise: bool = False,
        wave_speed: float = SPEED_OF_LIGHT,
        **view: Any,
    ) -> Array:
        """A ring with element 0 on +x. The radius is from the centre, in metres."""
        around = _numbers(elements) * (-360 if clockwise else 360) / elements
        return cls(_length("radius", radius) * direction_cosines(around, 0), wave_speed, **view)

    @classmethod
    def kraken(cls, radius: float, **view: Any) -> Array:
        """A KrakenSDR's ring: five elements, numbered clockwise seen from above."""
        return cls.uca(5, radius, clockwise=True, **view)

    @classmethod
    def ula(
        cls, elements: int, spacing: float, wave_speed: float = SPEED_OF_LIGHT, **view: Any
    ) -> Array:
        """A line along y that faces +x. Element 0 is at -y: on the right, seen from behind."""
        y = (_numbers(elements) - (elements - 1) / 2) * _length("spacing", spacing)
        return cls(np.column_stack([np.zeros(elements), y]), wave_speed, **view)

    @classmethod
    def ura(
        cls,
        rows: int,
        columns: int,
        spacing: float,
        wave_speed: float = SPEED_OF_LIGHT,
        **view: Any,
    ) -> Array:
        """An upright panel that faces +x. Each row is numbered as a `ula`, the lowest first."""
        if min(operator.index(rows), operator.index(columns)) < 1:
            raise ValueError(f"a panel cannot have {rows} rows and {columns} columns")
        row, column = np.divmod(_numbers(rows * columns), columns)
        steps = np.column_stack([0 * row, column - (columns - 1) / 2, row - (rows - 1) / 2])
        return cls(_length("spacing", spacing) * steps, wave_speed, **view)

    def moved(self, positions: ArrayLike) -> Array:
        """With its elements elsewhere, and all else the same."""
        return Array(positions, self._wave_speed, **self._view)

    def viewing(self, **view: Any) -> Array:
        """With another azimuth_range, elevation_range or allow_ambiguous. None changes nothing."""
        given = {name: value for name, value in view.items() if value is not None}
        return Array(self._positions, self._wave_speed, **self._view | given)

    @property
    def positions(self) -> np.ndarray:
        """As they were given: (N, 2) or (N, 3) in metres, read-only."""
        return self._positions

    @property
    def points(self) -> np.ndarray:
        """(N, 3) in metres, read-only."""
        return self._points

    @property
    def centred_positions(self) -> np.ndarray:
        return self._positions - self._positions.mean(axis=0)

    @property
    def centred_points(self) -> np.ndarray:
        return self._points - self._points.mean(axis=0)

    @property
    def wave_speed(self) -> float:
        return self._wave_speed

    @property
    def elements(self) -> int:
        return len(self._positions)

    @property
    def aperture(self) -> float:
        """The longest distance between two elements, in metres."""
        return self._aperture

    @property
    def view(self) -> dict[str, Any]:
        """azimuth_range, elevation_range and allow_ambiguous, as they were given."""
        return dict(self._view)

    @property
    def azimuth_range(self) -> Range | None:
        return self._view["azimuth_range"]

    @property
    def elevation_range(self) -> Range | None:
        return self._view["elevation_range"]

    @property
    def allow_ambiguous(self) -> bool:
        return self._view["allow_ambiguous"]

    @property
    def frame(self) -> Any:
        """Its own axes, and its field of view with the defaults filled in: see array_frame.h."""
        return self.native().frame()

    @property
    def shape(self) -> str:
        """'line', 'flat' or 'solid'."""
        return self.frame.shape.name

    @property
    def is_level(self) -> bool:
        """Whether it is flat, and lies in the plane of x and y."""
        return self.frame.level

    @property
    def has_mirror(self) -> bool:
        """Whether its estimates can have a second answer, `mirror_azimuth`."""
        return (self.frame.two_sided and not self.frame.mast) or self.allow_ambiguous

    def sees(self, azimuth: ArrayLike, elevation: ArrayLike = 0.0) -> np.ndarray:
        """Whether directions are in the field of view; the angles broadcast."""
        (first, last), up = self.frame.azimuth, np.asarray(elevation)
        low, high = self.elevation_range or (
            self.frame.elevation if self.shape != "line" else (-90, 90)
        )
        around = (np.subtract(azimuth, first) + 1e-6) % 360 <= last - first + 2e-6
        return around & (low - 1e-6 <= up) & (up <= high + 1e-6)

    def cosines(self, azimuth: ArrayLike, elevation: ArrayLike = 0.0) -> np.ndarray:
        """Unit vectors (u, v, w) in the array's own frame: (..., 3)."""
        return np.tensordot(unit_vectors(azimuth, elevation), self.frame.axes, (0, 1))

    def pattern_basis(
        self, azimuth: ArrayLike, elevation: ArrayLike, harmonics: int, degrees: int
    ) -> np.ndarray:
        """The functions of direction that learned patterns are sums of: see manifold.h."""
        return self.frame.pattern_basis(unit_vectors(azimuth, elevation), harmonics, degrees)

    def response(
        self, frequency: float, azimuth: ArrayLike, elevation: ArrayLike = 0.0
    ) -> np.ndarray:
        """exp(+j 2 pi p . u / wavelength), with p from the array's centre: (..., N)."""
        return respond(self.native(), frequency, azimuth, elevation)

    def native(self) -> Any:
        """The array as the kernels take it."""
        return kernel.array_model(self._points.tolist(), self._wave_speed, *self._view.values())

    def __len__(self) -> int:
        return self.elements

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Array)
            and (self._wave_speed, self._view) == (other._wave_speed, other._view)
            and np.array_equal(self._points, other._points)
        )

    def __hash__(self) -> int:
        return hash((self.elements, self._aperture))

    def __repr__(self) -> str:
        return f"<Array of {self.elements} elements, {self._aperture:.4g} m wide>"


def respond(native: Any, frequency: float, azimuth: ArrayLike, elevation: ArrayLike) -> np.ndarray:
    """The response of an array in the kernels' form, (..., N)."""
    return native.respond(frequency, unit_vectors(azimuth, elevation))


def _numbers(elements: int) -> np.ndarray:
    least, most = kernel.min_elements, kernel.max_elements
    if not least <= operator.index(elements) <= most:
        raise ValueError(f"an array needs {least} to {most} elements, not {elements}")
    return np.arange(elements)


def _length(name: str, metres: float) -> float:
    if not 0 < metres < np.inf:
        raise ValueError(f"the {name} must be a positive number of metres, not {metres}")
    return metres


def _range(angle: str, given: ArrayLike | None) -> Range | None:
    if given is None:
        return None
    if np.shape(given) != (2,):
        raise ValueError(f"the {angle} range must be two angles in degrees, not {given!r}")
    first, last = np.asarray(given, dtype=float).tolist()
    return first, last

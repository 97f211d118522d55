"""How an array and its GPS receiver sit in a vehicle."""

from __future__ import annotations

from dataclasses import dataclass

#: What a heading can come from: the course that a receiver states, a compass, or the direction
#: from one position to the next.
HEADING_SOURCES = ("course", "compass", "positions")


@dataclass(frozen=True)
class Mount:
    """What a drive showed.

    angle_deg: of the array's +x axis, counter-clockwise from the vehicle's nose. A model's response
        already includes it, so its azimuths count from the nose.
    lag_s: by which the heading came late. heading_source: the one that had this lag.
    """

    angle_deg: float = 0.0
    lag_s: float = 0.0
    heading_source: str = "course"

    def __post_init__(self) -> None:
        if self.heading_source not in HEADING_SOURCES:
            raise ValueError(
                f"a heading's source is one of {HEADING_SOURCES}, not {self.heading_source!r}"
            )

    def lag_of(self, source: str) -> float:
        """Seconds. A compass does not share the lag of a receiver's course."""
        return self.lag_s if source == self.heading_source else 0.0

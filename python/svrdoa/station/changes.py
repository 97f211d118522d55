"""Checks the changes that are asked of a running station, which may come from JSON."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..blocks.channel_selector import channel_selector
from ..blocks.covariances import covariance_estimator
from ..blocks.direction_finder import direction_finder
from ..library.poses import Pose
from .inputs import Input


def checked(changes: Any, *names: str) -> Mapping[str, Any]:
    """A dictionary from JSON, if it has only these keys."""
    if not isinstance(changes, Mapping):
        raise ValueError(f"settings must be a dictionary, not {changes!r:.60}")
    if unknown := changes.keys() - set(names):
        raise ValueError(f"{min(map(str, unknown))!r:.60} is not one of {', '.join(names)}")
    return changes


def number(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e18:
        raise ValueError(f"{name} must be a finite number, not {value!r:.60}")
    return float(value)


def channel_for(
    source: Input, finder: direction_finder, wanted: Any, centre: float
) -> tuple[float, float | None]:
    """The offset and the bandwidth. It tries the settings on blocks that are not running."""
    checked(wanted, "frequency_hz", "bandwidth_hz", "snapshots")
    offset, bandwidth = finder.selector.channel()
    if "bandwidth_hz" in wanted:
        bandwidth = number(
            "bandwidth_hz", 0 if wanted["bandwidth_hz"] is None else wanted["bandwidth_hz"]
        )
        offset = offset if bandwidth else 0.0
    if "frequency_hz" in wanted:
        offset = number("frequency_hz", wanted["frequency_hz"]) - centre
    if bandwidth:
        source.rate_for("a channel")
    trial = channel_selector(source.channels, offset, bandwidth, source.sample_rate)
    if "snapshots" in wanted:
        snapshots = (
            None if wanted["snapshots"] is None else number("snapshots", wanted["snapshots"])
        )
        covariance_estimator(source.channels, snapshots, finder.covariances.overlap(), trial)
    return offset, bandwidth


def pose_for(place: Any, heading: Any) -> tuple[Any, float | None]:
    if place is not None:
        parts = place if isinstance(place, list | tuple) else [place]
        place = tuple(number("a place's degrees", each) for each in parts)
    heading = None if heading is None else number("heading_deg", heading)
    Pose.of(place, heading)
    return place, heading


def tune(source: Input, radio: Any, centre: float | None, gain: Any) -> None:
    """Sets both or neither. None leaves one as it is."""
    if gain is not None and not hasattr(radio, "set_gain"):
        raise ValueError(f"{source.name} has no gain to set")
    if centre is not None and not hasattr(radio, "set_frequency"):
        raise ValueError(f"{source.name} cannot be retuned")
    if gain is not None:
        before = radio.gain()
        radio.set_gain(gain if gain == "auto" else number("gain_db", gain))
    try:
        if centre is not None:
            radio.set_frequency(centre)
    except ValueError:
        if gain is not None:
            radio.set_gain(before)
        raise

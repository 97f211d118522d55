"""The tags that sources put on every channel."""

from __future__ import annotations

from typing import Any

import pmt


def time_value(time_ns: int) -> Any:
    seconds, rest = divmod(time_ns, 10**9)
    return pmt.make_tuple(pmt.from_uint64(seconds), pmt.from_double(rest / 1e9))


def time_ns_of(value: Any) -> int:
    seconds, fraction = pmt.to_python(value)
    return int(seconds) * 10**9 + round(fraction * 1e9)


_VALUES = {
    "sample": pmt.from_uint64,
    "dropped": pmt.from_uint64,
    "rx_freq": pmt.from_double,
    "rx_rate": pmt.from_double,
    "rx_time": time_value,
    "phase_epoch": pmt.intern,
    "overload": pmt.from_bool,
}


def tag_channels(block: Any, channels: int, **facts: Any) -> None:
    """Tag the next item of each output with the facts that are not None."""
    for key, value in facts.items():
        for port in range(channels if value is not None else 0):
            block.add_item_tag(
                port, block.nitems_written(port), pmt.intern(key), _VALUES[key](value)
            )


def enlarge_buffers(block: Any, channels: int) -> None:
    """Each call of a Python block costs tens of microseconds, so make the calls few."""
    for port in range(channels):
        block.set_min_output_buffer(port, 1 << 17)

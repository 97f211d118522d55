"""What the blocks that take `doa` messages share."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Mapping
from typing import Any

import pmt

from .python_block import basic_block

TEXTS = ("station", "status", "warning", "spectrum")


def to_message(fields: Mapping[str, Any]) -> Any:
    return pmt.to_pmt(dict(fields))


def from_message(message: Any) -> list[dict[str, Any]]:
    """The plain values of a dictionary, or of each one in a vector.

    Of a tracker's emitters it gives what was heard in the last interval. Anything else, which a
    network may bring, gives none.
    """
    content = None
    with contextlib.suppress(ValueError, RuntimeError, TypeError):
        content = pmt.to_python(message)
    entries = content if isinstance(content, list) else [content]
    latest = (each.get("latest", each) for each in entries if isinstance(each, dict))
    plain = (
        {
            name: value
            for name, value in fields.items()
            if isinstance(value, str if name in TEXTS else int | float)
        }
        for fields in latest
        if isinstance(fields, dict)
    )
    return [fields for fields in plain if fields]


def is_best(fields: Mapping[str, Any]) -> bool:
    """Whether a message is about the best track of its interval, or the only one."""
    return not fields.get("source")


def has_azimuth(fields: Mapping[str, Any]) -> bool:
    return math.isfinite(fields.get("azimuth_deg", math.nan))


class message_block(basic_block):
    """Has no streams. Hands each dictionary that comes to the port `port` to `receive`."""

    def __init__(self, name: str, port: str = "doa", output: str | None = None) -> None:
        super().__init__(name, None, None)
        self._output = pmt.intern(output or "")
        self.message_port_register_in(pmt.intern(port))
        self.set_msg_handler(pmt.intern(port), self._on_message)
        if output:
            self.message_port_register_out(self._output)

    def _on_message(self, message: Any) -> None:
        for fields in from_message(message):
            self.receive(fields)

    def receive(self, fields: dict[str, Any]) -> None:
        raise NotImplementedError

    def publish(self, fields: Mapping[str, Any]) -> None:
        self.message_port_pub(self._output, to_message(fields))

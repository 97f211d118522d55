"""What the programs that GNU Radio Companion generates call."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from gnuradio import gr

from ..library.models.ideal import ideal_model_anywhere
from .chain import fill_gaps

__all__ = ["fill_gaps", "ideal_model_anywhere", "refusals_logged"]


@contextmanager
def refusals_logged() -> Iterator[None]:
    """For callbacks: an exception in a slider's would abort the whole program."""
    try:
        yield
    except (ValueError, OSError) as error:
        gr.logger("svrdoa").error(f"a setting was not changed: {error}")

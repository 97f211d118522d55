"""What a station tells its user while it runs."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from gnuradio import gr

OTHER_SIGNALS = (
    "there are several signals in the band, and each bearing is that of the strongest. Choose one "
    "with --offset and --bandwidth; svrdoa scan lists them"
)


class Notices:
    """Says each thing once, however many chains or stations find it.

    say: takes a line; by default it goes to GNU Radio's log.
    """

    def __init__(self, say: Callable[[str], object] | None = None) -> None:
        self._say = say or gr.logger("station").info
        self._said: set[str] = set()

    def tell(self, kind: str, sentences: Iterable[str]) -> None:
        for sentence in sentences:
            if sentence not in self._said:
                self._said.add(sentence)
                self._say(f"{kind}: {sentence}")

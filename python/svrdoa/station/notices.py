"""What a station tells its user while it runs."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from gnuradio import gr

from ..blocks.chain import UNCHECKED, is_unchecked, selecting_chain
from ..blocks.channel_selector import channel_selector
from ..library.kernels import kernel

OTHER_SIGNALS = (
    "there are several signals in the band, and each bearing is that of the strongest. Choose one "
    "with --offset and --bandwidth; svrdoa scan lists them"
)


class Notices:
    """Watches blocks, and says each thing once, however many of them or their stations find it.

    say: takes a line; by default it goes to GNU Radio's log.
    """

    def __init__(self, say: Callable[[str], object] | None = None) -> None:
        self._say = say or gr.logger("station").info
        self._said: set[str] = set()
        self._chains: list[selecting_chain] = []
        self._selectors: list[channel_selector] = []
        self._expected: list[str] = []

    def begin(self, doubts: Iterable[str]) -> None:
        """Turn to a new input, which these doubts are about."""
        self._chains, self._selectors, self._expected = [], [], []
        self._tell("Warning", doubts)

    def watch(self, block: selecting_chain | channel_selector) -> None:
        if isinstance(block, channel_selector):
            self._selectors.append(block)
            return
        self._chains.append(block)
        self._tell("Note", [UNCHECKED] * is_unchecked(block.model(), block.calibrator))

    def expect_echoes(self) -> None:
        """On a drive, walls keep a signal from fitting the array, and that is no fault."""
        self._expected = [*kernel.describe_faults(kernel.never_fits, 0)]

    def faults(self) -> list[str]:
        """A sentence for each fault of the receiver so far."""
        clipped = any(each.has_clipped() for each in self._selectors)
        found = [kernel.describe_faults(kernel.clipped * clipped, 0)]
        found += [chain.faults() for chain in self._chains]
        faults = dict.fromkeys(fault for each in found for fault in each)
        return [fault for fault in faults if fault not in self._expected]

    def poll(self) -> None:
        self._tell("Warning", faults := self.faults())
        # Clipping makes other signals of its own.
        single = (each for each in self._chains if getattr(each, "sources", lambda: 1)() == 1)
        if not faults and any(chain.estimator.heard_others() for chain in single):
            self._tell("Note", [OTHER_SIGNALS])

    def _tell(self, kind: str, sentences: Iterable[str]) -> None:
        for sentence in sentences:
            if sentence not in self._said:
                self._said.add(sentence)
                self._say(f"{kind}: {sentence}")

"""The simulator as a block."""

from typing import Any

from ..library.kernels import native_blocks
from ..library.simulation.scene import Scene


class uca_source(native_blocks.uca_source, Scene):  # type: ignore[name-defined]
    """Simulates sources on a ring or any flat array: a complex stream per element.

    Takes the settings of `Scene`, each with a live setter and a getter. It is not throttled.
    """

    __init__ = Scene.__init__

    def _create(self, *arguments: Any) -> None:
        native_blocks.uca_source.__init__(self, *arguments)

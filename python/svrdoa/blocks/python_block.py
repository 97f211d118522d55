"""The bases of the blocks that are written in Python."""

import gc
from typing import Any

from gnuradio import gr

from ..library.kernels import native_blocks

#: Blocks that Python has let go of, and that a flowgraph still uses.
_orphans: list[Any] = []


def _release_orphans(*_phase: Any) -> None:
    # The collector may call this in any thread, and again from within it.
    for _ in range(len(_orphans)):
        try:
            block = _orphans.pop(0)
        except IndexError:
            return
        if native_blocks.is_in_flowgraph(block.gateway):
            _orphans.append(block)
        else:
            block.__dict__.clear()  # its message handlers would keep it until a later collection


gc.callbacks.append(_release_orphans)


class _kept_alive:
    """A flowgraph keeps only a block's C++ half, and crashes once the Python half has gone.

    So the block outlives its last reference, for as long as a flowgraph has it and no longer:
    its buffers are shared memory, of which the whole computer has only so much.
    """

    def __init__(self, *arguments: Any) -> None:
        _release_orphans()
        super().__init__(*arguments)

    def __del__(self, orphans: list[Any] = _orphans, natives: Any = native_blocks) -> None:
        # The defaults outlast the module's globals when the interpreter exits.
        if "gateway" in self.__dict__ and natives.is_in_flowgraph(self.__dict__["gateway"]):
            orphans.append(self)


class basic_block(_kept_alive, gr.basic_block):
    pass


class sync_block(_kept_alive, gr.sync_block):
    pass

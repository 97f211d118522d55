"""The C++ kernels, and those of them that need no model."""

from importlib import import_module

import numpy as np
from numpy.typing import ArrayLike

_bindings = import_module("..svrdoa_python", __package__)
kernel = _bindings.kernel
native_blocks = _bindings.block


def covariance(samples: ArrayLike) -> np.ndarray:
    """R[i, j] = mean of x_i conj(x_j): (..., N, snapshots) -> (..., N, N), complex64."""
    return kernel.covariance(samples)


def remove_dc(samples: ArrayLike, sample_rate: float | None = None) -> np.ndarray:
    """(N, count) samples without the receiver's DC offsets, as `channel_selector` gives them."""
    return kernel.remove_dc(samples, np.nan if sample_rate is None else sample_rate)


def vector_targets() -> list[str]:
    """The instruction sets that both this build and this processor have, best first."""
    return kernel.vector_targets()


def vector_target() -> str:
    """The instruction set that the kernels run on."""
    return kernel.vector_target()


def set_vector_target(name: str) -> None:
    """Run every kernel on one of `vector_targets()`. Call it while none is running."""
    kernel.set_vector_target(name)

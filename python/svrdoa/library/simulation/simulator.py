"""The array simulator on NumPy arrays."""

from typing import Any

import numpy as np

from ..kernels import kernel
from .scene import Scene


class Simulator(Scene):
    """Makes the samples that `uca_source` would, with the same settings; see `Scene`."""

    def _create(
        self, array: Any, frequency: float, emitters: list[Any], _: float, seed: int, mixing: Any
    ) -> None:
        self._native = kernel.simulator(array, frequency, seed, mixing)
        self._emitters = self._native.emitters
        self._set_emitters = self._native.set_emitters
        self._set_array = self._native.set_array
        self._set_emitters(emitters)

    def _set_sample_rate(self, sample_rate: float) -> None:
        """NumPy arrays carry no tags."""

    def generate(self, count: int) -> np.ndarray:
        """The next samples: (N, count), complex64."""
        return self._native.generate(count)

    def windows(self, count: int, snapshots: int) -> np.ndarray:
        """The next samples as (count, N, snapshots), ready for `covariance`."""
        samples = self.generate(count * snapshots)
        return samples.reshape(len(samples), count, snapshots).swapaxes(0, 1)

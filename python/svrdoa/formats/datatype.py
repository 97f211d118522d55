"""How complex samples are stored, by their SigMF names."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from ..library.kernels import kernel


@dataclass(frozen=True)
class Datatype:
    """A stored value v stands for (v - centre) scale, so that full scale is 1."""

    name: str
    component: np.dtype
    centre: float
    scale: float

    @classmethod
    def named(cls, name: object) -> Datatype:
        parts = re.fullmatch(r"c(?:([iu]8)(?:_[lb]e)?|(f32|f64|[iu]16|[iu]32)_([lb])e)", str(name))
        if not parts:
            reason = "real" if str(name).startswith("r") else "not a SigMF datatype"
            raise ValueError(
                f"the datatype {name!r} is {reason}; direction finding needs complex samples, "
                "such as cf32_le, ci16_le or cu8"
            )
        kind, bits = (parts[1] or parts[2])[0], int((parts[1] or parts[2])[1:])
        component = np.dtype(f"{'>' if parts[3] == 'b' else '<'}{kind}{bits // 8}")
        # Converters put 0 between the two middle codes: 127.5 for a byte.
        centre = (2**bits - 1) / 2 if kind == "u" else 0.0
        scale = {"f": 1.0, "i": 2.0 ** (1 - bits), "u": 2 / (2**bits - 1)}[kind]
        return cls(str(name), component, centre, scale)

    @property
    def sample_bytes(self) -> int:
        return 2 * self.component.itemsize

    def decode(self, stored: np.ndarray, outputs: list[np.ndarray]) -> None:
        """Split bytes of interleaved samples into a complex64 array per channel."""
        values, centre = stored.view(self.component), self.centre
        if self.component.kind == "u" and self.component.itemsize == 4:
            values, centre = values - centre, 0.0  # float32 would lose a weak signal
        kernel.split_channels(values, centre, self.scale, outputs)

    def encode(self, samples: np.ndarray) -> np.ndarray:
        """(N, count) samples as interleaved stored values. Integers are clipped."""
        values = np.ascontiguousarray(samples.T, np.complex64).view(np.float32)
        if self.component.kind != "f":
            limits = np.iinfo(self.component)
            values = np.rint(values.astype(float) / self.scale + self.centre)
            values = np.clip(np.nan_to_num(values, nan=self.centre), limits.min, limits.max)
        return values.astype(self.component, copy=False)

"""The colours of a waterfall."""

import numpy as np
from numpy.typing import ArrayLike


def hue_of(degrees: ArrayLike) -> np.ndarray:
    """Red, green and blue from 0 to 1, (..., 3): red at 0, green at 120 and blue at 240."""
    away = np.abs(
        (np.asarray(degrees)[..., None] - np.array([0, 120, 240], np.float32) + 180) % 360 - 180
    )
    return np.clip(2 - away / 60, 0, 1)


def waterfall_colours(
    power: np.ndarray, angle: np.ndarray, floor: float, peak: float
) -> np.ndarray:
    """Hue is the angle and brightness the power in dB; a bin without a direction is grey."""
    brightness = np.clip(np.nan_to_num((power - floor) / max(peak - floor, 1)), 0, 1)[..., None]
    hues = (0.45 + 0.55 * brightness) * hue_of(np.nan_to_num(angle))
    return np.where(np.isnan(angle)[..., None], 0.05 + 0.9 * brightness, hues)

"""The fields of a model's file."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..arrays.array import Array
from ..arrays.response import LearnedResponse
from ..driving.mount import Mount
from ..stored import Document, FileFormat, Stored, numbers
from .regression import Regression


def model_format(make: Callable[..., Stored]) -> FileFormat[Stored]:
    """make: builds a model from its parts, in the order that `Model` takes them."""
    return FileFormat("model", 2, _fields_of, partial(_model_from, make))


def _fields_of(model: Any) -> Document:
    fields: Document = {
        "kind": model.kind,
        "positions_m": model.array.positions,
        "wave_speed": model.array.wave_speed,
        "frequency_hz": model.frequency,
        "validation_error_deg": model.validation_error,
        "error_floor_deg": model.error_floor,
        "kernel_width": model.regression.width,
        "bias": model.regression.bias,
        "weights": model.regression.weights,
        "support_vectors": model.regression.support,
    }
    fields |= {name: value for name, value in model.array.view.items() if value}
    if (mount := model.mount) is not None:
        fields |= {
            "mount_angle_deg": mount.angle_deg,
            "gps_lag_s": mount.lag_s,
            "heading_source": mount.heading_source,
        }
    if (learned := model.learned) is not None:
        fields |= {
            "wired_positions_m": learned.wired.positions,
            "frequency_range_hz": learned.frequency_range,
            "frequencies_hz": learned.frequencies,
            "phase": learned.phase,
            "coupling": np.stack([learned.coupling.real, learned.coupling.imag], axis=-1),
        }
        if learned.error is not None:
            fields["response_error"] = learned.error
        if learned.pattern.size:
            fields["pattern"] = np.stack([learned.pattern.real, learned.pattern.imag], axis=-1)
    return fields


def _model_from(make: Callable[..., Any], document: Document) -> Any:
    ranges = ("azimuth_range", "elevation_range")
    view: Document = {name: numbers(document, name, 2) for name in ranges if name in document}
    array = Array(
        numbers(document, "positions_m", None, None),
        float(numbers(document, "wave_speed")),
        allow_ambiguous=bool(document.get("allow_ambiguous")),
        **view,
    )
    pairs = array.elements * (array.elements - 1) // 2
    support = numbers(document, "support_vectors", None, pairs)
    regression = Regression(
        support,
        numbers(document, "weights", len(support), 2),
        numbers(document, "bias", 2),
        float(numbers(document, "kernel_width")),
    )
    model = make(
        array,
        float(numbers(document, "frequency_hz")),
        regression,
        float(numbers(document, "validation_error_deg")),
        float(numbers(document, "error_floor_deg")),
        None if document.get("kind") == "ideal" else _response_from(document, array),
        mount=_mount_from(document) if "gps_lag_s" in document else None,
    )
    if document.get("kind") != model.kind:
        raise ValueError(f"its kind is {document.get('kind')!r}, but it holds a {model.kind} model")
    model.native()  # the kernels make their own checks
    return model


def _mount_from(document: Document) -> Mount:
    angle, lag = (float(numbers(document, name)) for name in ("mount_angle_deg", "gps_lag_s"))
    return Mount(angle, lag, document.get("heading_source", ""))


def _response_from(document: Document, array: Array) -> LearnedResponse:
    elements = array.elements
    frequencies = numbers(document, "frequencies_hz", None)
    leading = (len(frequencies), elements)
    lowest, highest = numbers(document, "frequency_range_hz", 2)
    pattern = np.zeros((*leading, 0, 1, 2))
    if "pattern" in document:
        pattern = numbers(document, "pattern", *leading, None, None, 2)
    return LearnedResponse(
        array.moved(numbers(document, "wired_positions_m", elements, None)),
        frequencies,
        (float(lowest), float(highest)),
        numbers(document, "phase", *leading),
        numbers(document, "coupling", *leading, elements, 2).view(complex)[..., 0],
        pattern.view(complex)[..., 0],
        numbers(document, "response_error", len(frequencies))
        if "response_error" in document
        else None,
    )

"""Records: estimates with the time and the frequency that they are about."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..kernels import kernel

#: The items of an estimator block that was made with records=True. See kernel/record.h.
RECORD_DTYPE = kernel.blank_records(0).dtype

#: The fields that tables and messages show, by name, each with its `decimals`.
FIELDS = {field.name: field for field in kernel.record_fields()}
COMMON_FIELDS = tuple(name for name, field in FIELDS.items() if field.common)


def record_columns(
    records: np.ndarray, names: Sequence[str] = tuple(FIELDS)
) -> dict[str, np.ndarray]:
    """Records as a table shows them: floats by column name, with NaN where there is no value."""
    return dict(zip(names, kernel.record_columns(records, names), strict=True))

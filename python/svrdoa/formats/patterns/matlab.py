"""A pattern in a MATLAB file: an array of responses, and a vector for each of its axes."""

from __future__ import annotations

import itertools
from pathlib import Path

import numpy as np

from ..table_reader import Column
from .entries import AXES, PARTS, Entries, complex_values, elevation_of


def _variables(path: Path) -> dict[str, np.ndarray]:
    """The numeric ones, by their names in lower case. A struct's fields count as variables."""
    from scipy.io import loadmat

    try:
        found = loadmat(path, simplify_cells=True)
    except NotImplementedError:
        raise ValueError("it is a version 7.3 file: save it with -v7") from None
    except OSError:
        raise
    except Exception as error:  # SciPy's reader has no one kind for a damaged file
        raise ValueError(f"it is no MATLAB file that can be read: {error}") from None
    for value in list(found.values()):
        found |= value if isinstance(value, dict) else {}
    arrays = {name.lower(): value for name, value in found.items() if not name.startswith("__")}
    return {
        name: np.asarray(value)
        for name, value in arrays.items()
        if isinstance(value, np.ndarray | int | float) and np.asarray(value).dtype.kind in "iufc"
    }


def _named(variables: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The real variables that have a known name, in our units. The more usual spelling wins."""
    parts = {}
    for part, column in (AXES | PARTS).items():
        for spelling in reversed(column.names):
            for name, value in variables.items():
                scale = Column((spelling,), column.units).scale_for(name)
                if scale and value.dtype.kind != "c":
                    parts[part] = scale * value.astype(float)
    return parts


def read_matlab_pattern(path: Path) -> Entries:
    variables = _variables(path)
    parts = _named(variables)
    candidates = [name for name, value in variables.items() if value.dtype.kind == "c"]
    if len(candidates) > 1:
        raise ValueError(f"it has the complex arrays {', '.join(candidates)}: keep only one")
    value = variables[candidates[0]] if candidates else complex_values(parts)
    if value is None or "azimuth" not in parts:
        raise ValueError("it needs azimuth, and a complex array or gain_db and phase_deg")

    axes = [parts["azimuth"], elevation_of(parts), parts.get("frequency", np.array(np.nan))]
    vectors = [each.ravel() for each in axes]
    # Two vectors of one length may be a list of directions, and not a grid.
    listed = len(vectors[0]) == len(vectors[1]) > 1 == value.shape.count(len(vectors[0]))
    own = [k for k, each in enumerate(vectors) if len(each) > 1 and not (listed and k == 1)]
    value = _in_order(value, [len(vectors[k]) for k in own])
    indices = np.indices(value.shape, sparse=True)
    along = {k: indices[1 + place] for place, k in enumerate(own)}
    along |= {1: along[0]} if listed else {}
    azimuth, elevation, frequency = (each[along.get(k, 0)] for k, each in enumerate(vectors))
    return Entries(indices[0], azimuth, elevation, frequency, value)


def _in_order(value: np.ndarray, lengths: list[int]) -> np.ndarray:
    """With the elements first, and then the axes of these lengths."""
    if value.ndim == len(lengths):  # one element
        value = value[None]
    orders = [
        order
        for order in itertools.permutations(range(min(value.ndim, 4)))
        if [value.shape[k] for k in order[1:]] == lengths and len(order) == value.ndim
    ]
    if not orders:
        raise ValueError(f"an array of {value.shape} does not suit axes of the lengths {lengths}")
    if len(orders) > 1:
        raise ValueError(
            f"two axes of its array of {value.shape} have one length, so their order is unknown: "
            "leave out one angle or frequency"
        )
    return value.transpose(orders[0])

"""Groups nearby rows, so that neither a long survey nor a long stop weighs more than it knows."""

import numpy as np
from scipy.spatial import cKDTree

#: Metres. A GPS receiver that stands still wanders about this far.
SAME_PLACE = 15.0


def group_by_cell(points: np.ndarray, size: float, most: int) -> tuple[np.ndarray, float]:
    """A label per point, and the cells' size, which grows until `most` of them hold all."""
    corner = points - points.min(axis=0)
    while True:
        index = (corner // size).astype(np.int64)
        keys = index @ np.cumprod([1, *(index.max(axis=0)[:-1] + 1)])
        cells, labels = np.unique(keys, return_inverse=True)
        if len(cells) <= most:
            return labels, size
        size *= max(np.sqrt(len(cells) / most), 1.2)


def group_means(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Of values (n,) or (n, k)."""
    sums = np.apply_along_axis(lambda column: np.bincount(labels, column), 0, values)
    return (sums.T / np.bincount(labels)).T


def group_by_place(points: np.ndarray, most: int) -> np.ndarray:
    """A label per point, counting up in the order of the first visits to at most `most` places.

    Each place takes all within reach of it, the busiest first, so that no edge splits a stop.
    """
    cells, size = group_by_cell(points, SAME_PLACE / 4, 4 * most)
    centres, reach = group_means(cells, points), max(SAME_PLACE, size)
    tree, busiest = cKDTree(centres), np.argsort(-np.bincount(cells), kind="stable").tolist()
    while True:
        leader = [-1] * len(centres)
        neighbours = tree.query_ball_point(centres, reach)
        for cell in busiest:
            if leader[cell] < 0:
                for near in neighbours[cell]:
                    if leader[near] < 0:
                        leader[near] = cell
        _, first, labels = np.unique(np.take(leader, cells), return_index=True, return_inverse=True)
        if len(first) <= most:
            return np.argsort(np.argsort(first))[labels]
        reach *= 1.3


def grid_over(points: np.ndarray, side: int, margin: float = 0.0) -> np.ndarray:
    """Square cells' centres, (rows, columns, 2), with `side` along the points' longer side."""
    low, high = points[:, :2].min(axis=0), points[:, :2].max(axis=0)
    longer = max((high - low).max(), 1.0)
    step = longer * (1 + 2 * margin) / side
    counts = np.maximum(np.ceil((high - low + 2 * margin * longer) / step - 1e-9), 2)
    axes = [
        middle + step * (np.arange(count) - (count - 1) / 2)
        for middle, count in zip((low + high) / 2, counts, strict=True)
    ]
    return np.stack(np.meshgrid(*axes), axis=-1)


def some_of(count: int, most: int) -> np.ndarray:
    """At most `most` of the indices, in order, and the same ones every time."""
    return np.sort(np.random.default_rng(0).permutation(count)[:most])

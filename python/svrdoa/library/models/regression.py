"""Support vector regression with the kernel exp(-width |z - support|^2)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..kernels import kernel

SOLVERS = ("sklearn", "cvxpy")


@dataclass(frozen=True, eq=False)
class Regression:
    """Two regressions that share their support vectors.

    support: (L, features). weights: (L, 2). bias: (2,).
    """

    support: np.ndarray
    weights: np.ndarray
    bias: np.ndarray
    width: float

    def predict(self, features: ArrayLike) -> np.ndarray:
        """sum_l weights[l] exp(-width |z - support[l]|^2) + bias: (..., features) -> (..., 2)."""
        return self.native().predict(features)

    def __add__(self, other: Regression) -> Regression:
        """The sum of two regressions of one width."""
        support = np.vstack([self.support, other.support])
        weights = np.vstack([self.weights, other.weights])
        return Regression(support, weights, self.bias + other.bias, self.width)

    def native(self) -> Any:
        return kernel.svr(self.support, self.weights, self.bias.tolist(), self.width)


def fit_regression(
    features: np.ndarray,
    targets: np.ndarray,
    *,
    cost: float,
    width: float,
    epsilon: float,
    solver: str = "sklearn",
) -> Regression:
    """Fit (L, 2) targets from (L, features), ignoring errors below epsilon.

    cost is the C of the paper's equation (9).
    """
    if solver not in SOLVERS:
        raise ValueError(f"the solver must be one of {SOLVERS}, not {solver!r}")
    lengths = np.sum(features**2, axis=1)
    gram = np.exp(-width * (lengths[:, None] + lengths - 2 * features @ features.T))
    solve = _solve_by_sklearn if solver == "sklearn" else _solve_by_cvxpy
    weights = np.column_stack([solve(gram, target, cost, epsilon) for target in targets.T])
    # The paper's (14), as target minus prediction. A median ignores wrong labels.
    bias = np.median(targets - gram @ weights, axis=0)
    sizes = np.abs(weights).max(axis=1)
    used = sizes > 1e-9 * max(sizes.max(), 1)
    return Regression(features[used], weights[used], bias, width)


def _solve_by_sklearn(
    gram: np.ndarray, target: np.ndarray, cost: float, epsilon: float
) -> np.ndarray:
    from sklearn.svm import SVR

    # The default tolerance, 1e-3, would itself be an error of 0.06 degrees.
    fitted = SVR(kernel="precomputed", C=cost, epsilon=epsilon, tol=epsilon / 4).fit(gram, target)
    weights = np.zeros(len(target))
    weights[fitted.support_] = fitted.dual_coef_[0]
    return weights


def _solve_by_cvxpy(
    gram: np.ndarray, target: np.ndarray, cost: float, epsilon: float
) -> np.ndarray:
    """The dual problem, the paper's (11)."""
    import cvxpy

    above = cvxpy.Variable(len(target), nonneg=True)
    below = cvxpy.Variable(len(target), nonneg=True)
    weights = above - below
    objective = (
        target @ weights
        - epsilon * cvxpy.sum(above + below)
        - cvxpy.quad_form(weights, cvxpy.psd_wrap(gram)) / 2
    )
    problem = cvxpy.Problem(
        cvxpy.Maximize(objective), [above <= cost, below <= cost, cvxpy.sum(weights) == 0]
    )
    problem.solve(solver=cvxpy.CLARABEL, tol_gap_abs=1e-11, tol_gap_rel=1e-11)
    if weights.value is None:
        raise ValueError(f"cvxpy could not solve the regression: {problem.status}")
    return np.asarray(weights.value)

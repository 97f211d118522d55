"""Fits the response, the mount's angle, the GPS's lag and every stretch's paths at once.

The covariances fix the response, except for how its azimuths are numbered. That comes from the
paths that lie at the transmitter's azimuth, whichever they are. So an echo does not bend the
response as it would in a sweep: it is one more source to learn from.
"""

from __future__ import annotations

import numpy as np

from ...angles import azimuth_error
from ..view import mirrored
from .paths import Paths
from .stretches import Stretches

ROUNDS, SEARCH_EVERY = 14, 3
#: The direct path's share of the power at which it is as likely to be there as not, times 360.
NO_DIRECT_PATH = 0.3
#: Of Student's t for the labels' errors, and for the stretches' misfits.
FREEDOM = 5.0
#: Neighbouring labels come from the same fixes, so their errors average out as if this much larger.
SHARED_ERROR = 1.5
#: A misfit lies mostly where there is no signal, and so overstates the snapshots by about this
#: factor. Chosen on simulated figures of eight, where 12 to 40 did equally well.
CAUTION = 15.0
MOST_SNAPSHOTS = 3000.0
SAME_PATH = 10.0  # degrees, within which two fitted paths are halves of one
USUAL_LAG, LAG_DOUBT = 0.5, 2.0  # seconds


class JointFit:
    """Gauss-Newton steps, in which each stretch's own unknowns are eliminated.

    expected_error: of each stretch's label, in degrees; their common scale is learned.
    After `run`: mount, lag, `covariance` of the weights followed by those two, and `direct`, which
    is (L, K): the probability that each path is the direct one.
    """

    def __init__(
        self, stretches: Stretches, paths: Paths, expected_error: np.ndarray, lag: float
    ) -> None:
        self.stretches, self.paths, self.response = stretches, paths, paths.response
        self.mount, self.lag, self.scale = 0.0, lag, 1.5
        self._expected_error = expected_error
        self.direct, self.covariance = np.zeros(paths.azimuth.shape), np.empty((0, 0))

    @property
    def label_error(self) -> np.ndarray:
        return self.scale * self._expected_error

    @property
    def direct_share(self) -> float:
        """The part of the signal that came by the direct path."""
        near = np.abs(self.residuals()) < SAME_PATH + self.label_error[:, None]
        return float(np.mean(np.sum(near * self.paths.shares, axis=1)))

    @property
    def mount_doubt(self) -> float:
        return float(np.sqrt(self.covariance[-2, -2]))

    @property
    def lag_doubt(self) -> float:
        return float(np.sqrt(self.covariance[-1, -1]))

    def residuals(self) -> np.ndarray:
        """(L, K): each path's azimuth less the transmitter's. 180 where that is unknown."""
        label = self.stretches.azimuth(self.lag)[:, None] - self.mount
        azimuth, array = self.paths.azimuth, self.response.array
        if not (array.is_level or array.shape == "solid"):  # each path goes to the label's side
            other = mirrored(array, azimuth.ravel(), np.zeros(azimuth.size))[0]
            other = other.reshape(azimuth.shape)
            nearer = np.abs(azimuth_error(other, label)) < np.abs(azimuth_error(azimuth, label))
            azimuth[nearer] = other[nearer]
        return np.nan_to_num(azimuth_error(azimuth, label), nan=180)

    def run(self, labelled: bool = True, rounds: int = ROUNDS) -> None:
        """labelled: if False, the labels are not used, and the response keeps its turn."""
        for number in range(rounds):
            if number % SEARCH_EVERY == 1 and number < rounds - 2:
                self.paths.search()
            self.paths.spread = self.stretches.spread(self.lag)
            self.paths.settle(1)
            self._step(labelled)

    def _associate(self, residuals: np.ndarray) -> np.ndarray:
        """Sets `direct` and `scale`, and returns the precision of each path's label."""
        for _ in range(3):
            error = self.label_error[:, None]
            tails = 1 + (residuals / error) ** 2 / FREEDOM
            chance = self.paths.shares * 0.38 / error * tails ** (-(FREEDOM + 1) / 2)
            self.direct = chance / (chance.sum(axis=1, keepdims=True) + NO_DIRECT_PATH / 360)
            weights = self.direct * (FREEDOM + 1) / FREEDOM / tails
            squares = np.sum(weights * (residuals / self._expected_error[:, None]) ** 2)
            self.scale = float(np.sqrt((squares + 1) / (self.direct.sum() + 1)))
        return weights / (SHARED_ERROR * self.label_error[:, None]) ** 2

    def _step(self, labelled: bool) -> None:
        paths, own = self.paths, self.paths.unknowns.shape[1]
        residuals = self.residuals()
        precision = self._associate(residuals) * labelled
        left, slopes = paths.linearised(by_weights=True)
        # How many independent snapshots each stretch behaves as, judged by its misfit.
        squares, free = np.sum(left**2, axis=1), max(left.shape[1] - own, 1)
        usual = max(np.median(squares) / free, 1 / MOST_SNAPSHOTS)
        root = np.sqrt((free + FREEDOM) / (squares + FREEDOM * usual) / CAUTION)

        # A row for each value of the covariance and for each label; the last columns are the
        # mount's and the lag's.
        design = np.zeros((len(left), slopes.shape[1] + 2, left.shape[1] + paths.count))
        design[:, :-2, : left.shape[1]] = slopes * root[:, None, None]
        labels, pull = design[:, :, left.shape[1] :], np.sqrt(precision)
        labels[:, range(paths.count), range(paths.count)] = labels[:, -2] = pull
        labels[:, -1] = -pull * self.stretches.turn_rate(self.lag)[:, None]
        wanted = np.c_[left * root[:, None], -pull * residuals][..., None]

        local, shared = design[:, :own], design[:, own:]
        curvature = local @ local.swapaxes(1, 2) + np.diag(1 / paths.longest**2)
        solver = np.linalg.solve(curvature, local)
        beside = shared - (shared @ local.swapaxes(1, 2)) @ solver
        stiffness, prior_pull = self.response.prior()
        stiffness = np.r_[stiffness, 1 / 30**2, 1 / LAG_DOUBT**2]
        prior_pull = np.r_[prior_pull, 0, labelled * (USUAL_LAG - self.lag) / LAG_DOUBT**2]
        information = np.tensordot(beside, shared, ((0, 2), (0, 2))) + np.diag(stiffness)
        self.covariance = np.linalg.inv(information)
        step = self.covariance @ (np.sum(beside @ wanted, axis=0)[:, 0] + prior_pull)

        paths.unknowns = paths.limited((solver @ (wanted - (step @ shared)[..., None]))[..., 0])
        change = step[:-2].view(complex).reshape(self.response.weights.shape)
        self.response.set_weights(self.response.weights + change)
        self.response.tune(self.covariance.diagonal()[:-2])
        self.mount = float(azimuth_error(self.mount + step[-2], 0))
        self.lag += float(np.clip(step[-1], -0.5, 0.5))

    def azimuth_doubt(self) -> np.ndarray:
        """Degrees RMS by which an estimate may be wrong, at each of the response's azimuths."""
        shifts = np.pad(self.response.azimuth_shifts(), ((0, 0), (0, 2)))
        shifts[:, -2] = 1
        return np.sqrt(np.sum((shifts @ self.covariance) * shifts, axis=1))

"""Minimising many small deviances in step. SciPy's optimisers spend longer per step than a whole fit takes here."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from persgp_core.runtime.arrays import Bools, Floats, Ints

_GRID = (0.0, 0.8, 1.7, 2.7, 3.8, 5.2)
_HIGH_RIDGE = 8.0
_OTHER_VALLEYS = (0.3, 2.2, 4.2)
_LIMIT = 16.0  # of |x|; a fit that gets there has no residual variance left
_NEAR_ZERO = 0.15
_MOST_ATTEMPTS, _MOST_SHORTENINGS = 8, 25


@dataclass(frozen=True)
class Optimiser:
    deviance: Callable[[Ints, Floats], Floats]  # of some problems, at a row of parameters each
    is_sd: Bools  # per parameter: False for the off-diagonal entries of L
    is_shared: Bools

    def minimum(self, start: Floats, fresh: Bools) -> tuple[Floats, Bools]:
        """Each problem's best parameters, never worse than its `start`; and whether it stopped at a minimum.

        `fresh` marks the parameters that have no informed start.
        """
        problems, settled = np.arange(len(start)), np.ones(len(start), dtype=bool)
        x, lowest = self._scan(problems, start, self.deviance(problems, start), fresh)
        kept = x.copy()
        for attempt in range(_MOST_ATTEMPTS if start.shape[1] else 0):
            # At zero every slope is zero, so an sd would never leave it.
            x = np.where(self.is_sd & (np.abs(x) < _NEAR_ZERO), _NEAR_ZERO, x)
            x, descended, settled[problems] = self._descend(problems, x, self.deviance(problems, x))
            x, best = self._other_valleys(problems, *self._scan(problems, x, descended, self.is_sd))
            gain = lowest[problems] - best
            lowest[problems[gain > 0]], kept[problems[gain > 0]] = best[gain > 0], x[gain > 0]
            done = settled[problems] & (best > descended - 1e-3)
            if not self.is_sd.all():  # correlations make long flat valleys, in which a fresh descent often gets further
                done &= (attempt > 0) & (gain < 1e-3)
            problems, x = problems[~done], x[~done]
            if not len(problems):
                break
        return kept, settled & (np.abs(kept) < _LIMIT).all(axis=1)

    def _around(self, problems: Ints, points: Floats) -> Floats:
        """`points` is (problems, several, parameters)."""
        count, several, size = points.shape
        return self.deviance(problems.repeat(several), points.reshape(count * several, size)).reshape(count, several)

    def _scan(self, problems: Ints, x: Floats, best: Floats, chosen: Bools) -> tuple[Floats, Floats]:
        """Move each chosen sd in turn to its best place on a grid: a spline's deviance often has two minima."""
        x, best = x.copy(), best.copy()
        for index in np.flatnonzero(chosen):
            start, hopeful = np.abs(x[:, index]), np.ones(len(x), dtype=bool)
            for place in _GRID:
                at = np.flatnonzero(hopeful & (np.abs(start - place) > _NEAR_ZERO * 2))
                trial = np.where(np.arange(x.shape[1]) == index, place, x[at])
                values = self.deviance(problems[at], trial)
                lower = values < best[at]
                x[at[lower]], best[at[lower]] = trial[lower], values[lower]
                # A spline may still catch a quick wiggle beyond a high ridge.
                hopeful[at] = self.is_shared[index] | (place < start[at]) | (values < best[at] + _HIGH_RIDGE)
        return x, best

    def _other_valleys(self, problems: Ints, x: Floats, best: Floats) -> tuple[Floats, Floats]:
        """Descend again from far along each shared sd, where the deviance is close enough to hide a lower minimum."""
        for index in np.flatnonzero(self.is_shared):
            for place in _OTHER_VALLEYS:
                far = np.flatnonzero(np.abs(np.abs(x[:, index]) - place) > 1)
                trial = np.where(np.arange(x.shape[1]) == index, place, x[far])
                values = self.deviance(problems[far], trial)
                close = values < best[far] + 4
                far = far[close]
                trial, values, _ = self._descend(problems[far], trial[close], values[close])
                lower = values < best[far]
                x[far[lower]], best[far[lower]] = trial[lower], values[lower]
        return x, best

    def _descend(self, problems: Ints, x: Floats, best: Floats) -> tuple[Floats, Floats, Bools]:
        """BFGS with forward differences. Also returns which stopped at a minimum."""
        x, best, identity = x.copy(), best.copy(), np.eye(x.shape[1])
        at, settled = np.arange(len(x)), np.zeros(len(x), dtype=bool)
        # Central differences give the first curvatures too.
        ahead, behind = (self._around(problems, x[:, None] + way * identity) - best[:, None] for way in (1e-3, -1e-3))
        inverse: Floats
        gradient, inverse = (ahead - behind) / 2e-3, identity / np.maximum(np.abs(ahead + behind) / 1e-6, 0.05)[:, None]
        for _ in range(60 + 30 * x.shape[1]):
            step = -np.einsum("nij,nj->ni", inverse, gradient)
            expected = -np.einsum("ni,ni->n", step, gradient)
            trial, values = self._line_search(problems[at], x[at], best[at], step, expected)
            moved = values < best[at]
            settled[at[~moved]] = expected[~moved] < 1e-2
            at, trial = at[moved], trial[moved]
            if not len(at):
                break
            step, x[at], best[at] = trial - x[at], trial, values[moved]
            slopes = (self._around(problems[at], trial[:, None] + 1e-6 * identity) - best[at, None]) / 1e-6
            gradient, inverse = slopes, _updated(inverse[moved], step, slopes - gradient[moved])
        return x, best, settled

    def _line_search(
        self, problems: Ints, x: Floats, best: Floats, step: Floats, expected: Floats
    ) -> tuple[Floats, Floats]:
        """Shorten each step until it gains. Those that cannot, or that expect next to nothing, stay at `best`."""
        trial, values, at = x.copy(), best.copy(), np.flatnonzero(expected >= 2e-5)
        length = 1.5 / np.maximum(np.abs(step).max(axis=1), 1.5)
        for _ in range(_MOST_SHORTENINGS):
            if not len(at):
                break
            trial[at] = np.clip(x[at] + length[at, None] * step[at], -_LIMIT, _LIMIT)
            found = self.deviance(problems[at], trial[at])
            gains = found < best[at] - 1e-4 * length[at] * expected[at]
            values[at[gains]], at, length = found[gains], at[~gains], 0.35 * length
        return trial, values


def _updated(inverse: Floats, step: Floats, change: Floats) -> Floats:
    """BFGS's inverse Hessian H, after a step s changed the gradient by y: with m = H y,

    H + ((1 + y'm / s'y) s s' - m s' - s m') / s'y.
    """
    along = np.einsum("ni,ni->n", step, change)
    along = np.where(along > 1e-14, along, np.inf)[:, None]
    mapped = np.einsum("nij,nj->ni", inverse, change)
    half = ((1 + np.einsum("ni,ni->n", mapped, change)[:, None] / along) * step / 2 - mapped) / along
    correction = half[:, :, None] * step[:, None]
    return np.asarray(inverse + correction + correction.mT)

"""BF- and KL-scores of comparisons, cached so that nothing is fitted twice."""

from dataclasses import dataclass

import numpy as np

from persgp_core.gp.comparison import Comparison, Side
from persgp_core.gp.curves import Curves, predict
from persgp_core.gp.observations import Observations
from persgp_core.gp.posterior import log_evidence
from persgp_core.runtime.arrays import Bools, Floats, Ints, blocks
from persgp_core.runtime.cache import Cache
from persgp_core.runtime.kernels import compiled
from persgp_core.runtime.steps import step, stored_step
from persgp_core.runtime.work import in_parallel, in_turn
from persgp_core.settings import Priors, Window
from persgp_core.study.scores import Scores
from persgp_core.study.windows import WINDOW_POINTS, points_in

_CURVE_VALUES = 8_000_000  # bounds the memory of the curves that are held at once
_FEWEST_TOGETHER = 5  # fewer windows are quicker one by one
_MANY_SAMPLES = 60
PARTING_SD = 2.5


@dataclass(frozen=True)
class Scorer:
    cache: Cache
    priors: Priors
    baseline: bool
    together: tuple[Window, ...] = ()  # windows that may all be asked for, and so share their fits

    def score(self, comparison: Comparison, window: Window | None) -> Scores:
        """The BF-score (Eq. 6), or the KL-score (Eq. 13) in a window on the comparison's own clock."""
        if window is None:
            first, second, pooled = in_turn(
                "Scoring", lambda side: _evidence(self.cache, side, self.priors, self.baseline), comparison.sides
            )
            return Scores(first + second - pooled, np.ones(len(pooled), dtype=bool))
        windows = tuple(own for own in self.together if own.from_event == window.from_event)
        if window not in windows or len(windows) < _FEWEST_TOGETHER:
            windows = (window,)
        at_once = _CURVE_VALUES // (WINDOW_POINTS * comparison.first.feature_count)
        batch = next(windows[part] for part in blocks(len(windows), at_once) if window in windows[part])
        scores, row = _divergences(self.cache, comparison, batch, self.priors, self.baseline), batch.index(window)
        return Scores(scores.values[row], scores.eligible[row])

    def curves(self, side: Side, times: Floats, features: Ints | None = None) -> Curves:
        seen = Observations.of(side.times, side.values(self.baseline, features), self.priors)
        return predict(seen, self.priors, times)


def _observations(cache: Cache, side: Side, priors: Priors, baseline: bool) -> Observations:
    """A side of many samples is reduced once, for all the cases that are compared with it."""
    if side.parts:
        one, other = (_observations(cache, part, priors, baseline) for part in side.parts)
        return one.pooled_with(other)
    if len(side.columns) > _MANY_SAMPLES:
        return _reduced(cache, side, priors, baseline)
    return Observations.of(side.times, side.values(baseline), priors)


@step
def _reduced(cache: Cache, side: Side, priors: Priors, baseline: bool) -> Observations:
    return Observations.of(side.times, side.values(baseline), priors)


@stored_step
def _evidence(cache: Cache, side: Side, priors: Priors, baseline: bool) -> Floats:
    return log_evidence(_observations(cache, side, priors, baseline), priors)


@stored_step
def _divergences(
    cache: Cache, comparison: Comparison, windows: tuple[Window, ...], priors: Priors, baseline: bool
) -> Scores:
    """(windows, features)."""
    times = np.concatenate([points_in(window) for window in windows])
    first, second, joint = in_turn(
        "Scoring", lambda side: predict(_observations(cache, side, priors, baseline), priors, times), comparison.sides
    )

    shape = len(windows), comparison.first.feature_count
    values, eligible = np.zeros(shape, dtype=np.float32), np.zeros(shape, dtype=bool)

    def fill(row: int) -> None:
        at = slice(row * WINDOW_POINTS, (row + 1) * WINDOW_POINTS)
        moments = [(curves.mean[at], curves.variance[at]) for curves in (first, second, joint)]
        _divergence(*moments[0], *moments[1], *moments[2], values[row], eligible[row])

    in_parallel("Scoring", fill, range(len(windows)))
    return Scores(values, eligible)


@compiled
def _divergence(
    m_a: Floats, v_a: Floats, m_b: Floats, v_b: Floats, m_j: Floats, v_j: Floats, total: Floats, parted: Bools
) -> None:
    """KL = sum over both sides X and times of (v_X/v_J + v_J/v_X - 2 + (m_X - m_J)^2 (1/v_X + 1/v_J)) / 4.

    The curves part where |m_A - m_B| > 2.5 root(v_A + v_B).
    """
    for t in range(len(m_j)):
        for m_x, v_x in ((m_a, v_a), (m_b, v_b)):
            for i in range(len(total)):
                gap, spread = m_x[t, i] - m_j[t, i], v_x[t, i] - v_j[t, i]
                total[i] += (spread * spread + gap * gap * (v_x[t, i] + v_j[t, i])) / (4 * v_x[t, i] * v_j[t, i])
        for i in range(len(total)):
            gap = m_a[t, i] - m_b[t, i]
            parted[i] |= gap * gap > PARTING_SD**2 * (v_a[t, i] + v_b[t, i])

"""BF- and KL-scores of comparisons, cached so that nothing is fitted twice."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from persgp_core.gp.comparison import Comparison, Side
from persgp_core.gp.curves import Curves, predict
from persgp_core.gp.posterior import log_evidence
from persgp_core.gp.priors import Priors
from persgp_core.gp.windows import WINDOW_POINTS, Window
from persgp_core.runtime.arrays import Bools, Floats, Ints, blocks
from persgp_core.runtime.cache import Cache
from persgp_core.runtime.work import in_parallel, in_turn
from persgp_core.study.records import Study

_CURVE_VALUES = 8_000_000  # bounds the memory of the curves that are held at once
PARTING_SD = 2.5


@dataclass(frozen=True)
class Scores:
    """Per feature."""

    values: Floats  # NaN where untested
    eligible: Bools  # in a window, whether the two curves part there: a difference at other times raises KL too

    def de(self, threshold: float) -> Bools:
        return (self.values > threshold) & self.eligible


@dataclass(frozen=True)
class Scorer:
    study: Study
    priors: Priors
    baseline: bool
    cache: Cache

    def bf(self, comparison: Comparison) -> Scores:
        """Eq. 6: log p(y_A) + log p(y_B) - log p(y_A+B), per feature; NaN where untested."""
        first, second, pooled = in_turn("Scoring", self._log_evidence, comparison.sides)
        return Scores(first + second - pooled, np.ones(len(pooled), dtype=bool))

    def kl(self, comparison: Comparison, window: Window, together: tuple[Window, ...] = ()) -> Scores:
        """Eq. 13 in a window, whose times are on the comparison's own clock. Windows `together` share their fits."""
        windows = together if window in together else (window,)
        at_once = _CURVE_VALUES // (WINDOW_POINTS * len(self.study.features))
        batch = next(windows[part] for part in blocks(len(windows), at_once) if window in windows[part])
        # The last digits depend on the batch, so it is part of the key.
        inputs = ("kl", [self._inputs(side) for side in comparison.sides], batch)
        stored, row = self.cache.store(inputs, lambda: vars(self._kl(comparison, batch))), batch.index(window)
        return Scores(stored["values"][row], stored["eligible"][row])

    def curves(self, side: Side, times: Floats, features: Ints | None = None) -> Curves:
        return predict(side.times, side.values(self.study, self.baseline, features), self.priors, times)

    def _inputs(self, side: Side) -> tuple[object, ...]:
        return side.contents(self.study), self.priors, self.baseline

    def _log_evidence(self, side: Side) -> Floats:
        return self.cache.store_array(
            ("evidence", self._inputs(side)),
            lambda: log_evidence(side.times, side.values(self.study, self.baseline), self.priors),
        )

    def _kl(self, comparison: Comparison, windows: Sequence[Window]) -> Scores:
        times = np.concatenate([window.points for window in windows])
        first, second, joint = in_turn("Scoring", partial(self.curves, times=times), comparison.sides)

        def divergence(part: slice) -> tuple[Floats, Bools]:
            # KL = sum over both sides X and times of (v_X/v_J + v_J/v_X - 2 + (m_X - m_J)^2 (1/v_X + 1/v_J)) / 4
            m_j, v_j = joint.mean[:, part], joint.variance[:, part]
            total = np.zeros_like(v_j)
            for side in (first, second):
                m_x, v_x = side.mean[:, part], side.variance[:, part]
                total += ((v_x - v_j) ** 2 + (m_x - m_j) ** 2 * (v_x + v_j)) / (v_x * v_j)
            # The curves part where |m_A - m_B| > 2.5 root(v_A + v_B).
            gap = first.mean[:, part] - second.mean[:, part]
            parted = gap**2 > PARTING_SD**2 * (first.variance[:, part] + second.variance[:, part])
            by_window = (len(windows), WINDOW_POINTS, -1)
            return total.reshape(by_window).sum(axis=1) / 4, np.asarray(parted.reshape(by_window).any(axis=1))

        parts = in_parallel("Scoring", divergence, blocks(len(self.study.features), 100_000 // len(times)))
        values, eligible = (np.concatenate(arrays, axis=1) for arrays in zip(*parts, strict=True))
        return Scores(values, eligible)

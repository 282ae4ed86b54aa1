"""Serial selection among four models for one group: a line, a spline, subject intercepts, subject slopes."""

import numpy as np

from persgp_core.methods.mixed.cohort import Cohort
from persgp_core.methods.mixed.model import Fits, MixedModel, mixture_p
from persgp_core.runtime.arrays import Floats
from persgp_core.runtime.cache import Arrays
from persgp_core.runtime.work import part_of

MODEL_NAMES = ("straight line", "spline", "spline, subject levels", "spline, subject levels and slopes")
LEVEL = 0.05


def knots_of(times: Floats, fewest: int = 5) -> Floats:
    distinct = np.unique(times)
    count = max(fewest, min(len(distinct) // 4, 40))
    return np.asarray(np.quantile(distinct, np.arange(1, count + 1) / (count + 1)))


def hinges(times: Floats, knots: Floats) -> Floats:
    """(t - knot)_+"""
    return np.maximum(times[:, None] - knots, 0)


def subject_terms(times: Floats, count: int) -> dict[str, Floats]:
    """None, an intercept, or an intercept and an independent slope."""
    return dict(list({"level": np.ones((len(times), 1)), "slope": times[:, None]}.items())[:count])


def fit_curves(cohort: Cohort, values: Floats, as_published: bool) -> Arrays:
    """Per feature: model, converged, reml (the four log likelihoods), and curve and derivative on the grid."""
    # Subject levels and slopes are independent at the first visit; in the package, at time 0.
    origin = 0 if as_published else cohort.times.min()
    times, grid = cohort.times - origin, cohort.grid - origin
    knots = knots_of(times, 6 if as_published else 5)
    line, fitted = np.column_stack([np.ones_like(times), times]), list[tuple[MixedModel, Fits]]()
    for number in range(4):
        spline = {"spline": hinges(times, knots)} if number else {}
        model = MixedModel(line, spline, subject_terms(times, max(number - 1, 0)), segments=cohort.segments, reml=True)
        with part_of("Fitting curves", number / 4, (number + 1) / 4):
            fitted.append((model, model.fit(values, within=fitted[-1:])))
    deviances = np.array([fits.deviance for _, fits in fitted])
    chosen, rows = select_models(deviances, as_published), np.arange(len(values))

    effects = np.array(
        [np.pad(fits.effects, [(0, 0), (len(knots) + 3 - fits.effects.shape[1], 0)]) for _, fits in fitted]
    )[chosen, rows]
    bends, (intercept, slope, centre) = effects[:, :-3], effects[:, -3:].T
    return {
        "model": chosen,
        "converged": np.all([fits.converged for _, fits in fitted], axis=0),
        "reml": -deviances.T / 2,
        "curve": (centre + intercept)[:, None] + np.outer(slope, grid) + bends @ hinges(grid, knots).T,
        # At a knot, the slope on its left.
        "derivative": slope[:, None] + bends @ (grid > knots[:, None] + 1e-9 * np.ptp(grid)),
    }


def select_models(deviances: Floats, as_published: bool) -> np.ndarray:
    """As published: advance while chi-square(1) allows. By default a failed step does not end the search, since
    a straight line often has subject effects, and variances are tested with their chi-square mixtures.
    """
    chosen = np.zeros(deviances.shape[1], dtype=int)
    for candidate in range(1, 4):
        for current in range(candidate - 1 if as_published else 0, candidate):
            gain = np.maximum(deviances[current] - deviances[candidate], 0)
            p = mixture_p(gain, 1, 0) if as_published else mixture_p(gain, 0, candidate - current)
            chosen[(chosen == current) & (p <= LEVEL)] = candidate
    return chosen

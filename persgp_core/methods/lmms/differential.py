"""LMMSDE: likelihood ratio tests of time, group, and group x time."""

from collections.abc import Callable

import numpy as np

from persgp_core.methods.lmms.curves import LEVEL, hinges, knots_of, subject_terms
from persgp_core.methods.mixed.cohort import Cohort
from persgp_core.methods.mixed.model import Fits, MixedModel, mixture_p
from persgp_core.runtime.arrays import Floats
from persgp_core.runtime.cache import Arrays
from persgp_core.runtime.work import in_turn

TESTS = ("time", "group", "group_time")
SUBJECT_TERMS = {"none": 0, "intercept": 1, "slope": 2}
Fitted = tuple[MixedModel, Fits]


class _Terms:
    def __init__(self, cohort: Cohort, values: Floats, origin: float) -> None:
        times = cohort.times - origin
        self._cohort, self._values, self._times = cohort, values, times
        spline, groups = hinges(times, knots_of(times)), cohort.in_group.astype(float)
        self._fixed = {
            "1": np.ones((len(times), 1)),
            "t": times[:, None],
            "group": groups,
            "group:t": groups * times[:, None],
        }
        self._random = {"spline": spline, "group:spline": np.hstack([spline * own[:, None] for own in groups.T])}

    def fit(self, terms: str, subject_count: int, *within: Fitted) -> Fitted:
        names = terms.split()
        model = MixedModel(
            np.hstack([self._fixed[name] for name in names if name in self._fixed]),
            {name: self._random[name] for name in names if name in self._random},
            subject_terms(self._times, subject_count),
            segments=self._cohort.segments,
        )
        return model, model.fit(self._values, within=within)


def nested_tests(cohort: Cohort, values: Floats, subject_count: int) -> Arrays:
    """Each null model lies within its alternative, and time is centred, so `group` is about the average level."""
    terms, others = _Terms(cohort, values, float(cohort.times.mean())), len(cohort.groups) - 1
    fitted: dict[str, Fitted] = {}
    # name: terms, and the models that it contains
    chain = {
        "flat": ("group", []),
        "common": ("1 t spline", []),
        "parallel": ("group t spline", ["flat", "common"]),
        # Each group's own spline comes first, so that the groups' columns stay apart for longest.
        "full": ("group group:t group:spline spline", ["parallel"]),
    }
    chain = chain if others else {"flat": ("1", []), "parallel": ("1 t spline", ["flat"])}
    in_turn(
        "Testing",
        lambda name: fitted.update(
            {name: terms.fit(chain[name][0], subject_count, *(fitted[own] for own in chain[name][1]))}
        ),
        list(chain),
    )

    observed = np.add.reduceat(~np.isnan(values), cohort.segments[:-1], axis=1, dtype=int)
    independent = (observed > 0).sum(axis=1) if subject_count else observed.sum(axis=1)
    results: Arrays = {}
    comparisons = [("flat", "parallel", 1, 1), ("common", "parallel", others, 0), ("parallel", "full", others, 1)]
    for test, (null, alternative, fixed, variances) in zip(
        TESTS, comparisons if others else comparisons[:1], strict=False
    ):
        pair = fitted[null][1], fitted[alternative][1]
        # These effects are judged against the spread between few subjects, where chi-square is too liberal.
        # Bartlett's factor for n subjects, M groups and q effects: (n - M - 1 + q / 2) / n.
        factor = np.maximum(independent - others - 2 + fixed / 2, 0) / independent
        results |= _result(
            test, pair, mixture_p(factor * np.maximum(pair[0].deviance - pair[1].deviance, 0), fixed, variances)
        )
    return results


def published_tests(cohort: Cohort, values: Floats, subject_count: int) -> Arrays:
    """The package's models, of which the group tests' are not nested: chi-square of twice the absolute difference."""
    terms, others = _Terms(cohort, values, 0), len(cohort.groups) - 1
    models = {
        "time": ("1 spline" if subject_count == 1 else "1", "1 t spline", 1),
        "group": ("1 spline", "group group:spline", others),
        "group_time": ("group t spline", "group group:t group:spline", others),
    }

    def test(name: str) -> Arrays:
        null = terms.fit(models[name][0], subject_count)
        pair = null[1], terms.fit(models[name][1], subject_count, null)[1]
        return _result(name, pair, mixture_p(np.abs(pair[0].deviance - pair[1].deviance), models[name][2], 0))

    return {
        key: value
        for result in in_turn("Testing", test, TESTS if others else TESTS[:1])
        for key, value in result.items()
    }


def with_chosen_terms(tests: Callable[[int], Arrays]) -> Arrays:
    """Per feature and test, subject terms are added while chi-square(1) supports them in the alternative model."""
    results = in_turn("Testing", tests, list(SUBJECT_TERMS.values()))
    chosen = {}
    for name in (name for name in TESTS if f"p_{name}" in results[0]):
        gains = np.maximum(2 * np.diff([result[f"loglik_{name}"][:, 1] for result in results], axis=0), 0)
        count = np.cumprod(mixture_p(gains, 1, 0) <= LEVEL, axis=0).sum(axis=0)
        for key in (f"p_{name}", f"loglik_{name}", f"converged_{name}"):
            chosen[key] = np.array([result[key] for result in results])[count, np.arange(len(count))]
    return chosen


def _result(test: str, pair: tuple[Fits, Fits], p: Floats) -> Arrays:
    return {
        f"p_{test}": p,
        f"loglik_{test}": np.column_stack([-fits.deviance / 2 for fits in pair]),
        f"converged_{test}": pair[0].converged & pair[1].converged,
    }

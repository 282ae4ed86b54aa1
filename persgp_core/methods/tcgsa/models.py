"""The trend bases, and the null and alternative models of a gene set."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from persgp_core.errors import InputError
from persgp_core.methods.mixed.cohort import Cohort
from persgp_core.methods.mixed.model import MixedModel
from persgp_core.runtime.arrays import Bools, Floats, Ints
from persgp_core.settings import TcgsaSettings


def trend_basis(cohort: Cohort, trend: str) -> Callable[[Floats], Floats]:
    """Orthonormal over the samples, unlike raw powers. No constant is mixed in, so the model is unchanged."""
    from scipy.interpolate import CubicSpline

    times = cohort.times
    # Uneven visits make every time distinct, so a subject's own number of visits is what counts.
    visits = max(len(np.unique(times[cohort.subject_of == subject])) for subject in np.unique(cohort.subject_of))
    count = math.ceil((visits if visits > 1 else len(np.unique(times))) / 4)
    knots = np.unique(np.quantile(times, np.arange(count + 2) / (count + 1)))
    bases: dict[str, Callable[[Floats], Floats]] = {
        "linear": lambda at: at[:, None] / np.abs(times).max(),
        "cubic": lambda at: (at[:, None] / np.abs(times).max()) ** np.arange(1, 4),
        "spline": lambda at: CubicSpline(knots, np.eye(len(knots)), bc_type="natural")(at)[:, 1:],
    }
    fewest, size = min(len(np.unique(times[own])) for own in cohort.in_group.T), bases[trend](times).shape[1]
    if fewest <= size:
        raise InputError(
            f"A {trend} trend needs {size + 1} different times in each group, and there are {fewest}. "
            "Use the linear trend (--trend linear)."
        )
    mixing = np.linalg.inv(np.linalg.qr(bases[trend](times)).R) * np.sqrt(len(times))
    return lambda at: bases[trend](at) @ mixing


@dataclass(frozen=True)
class Hypotheses:
    null: MixedModel
    alternative: MixedModel
    fixed: int  # the effects and variances that the null sets to zero
    variances: int


def hypotheses(settings: TcgsaSettings, basis: Floats, subject_of: Ints, in_group: Bools) -> Hypotheses:
    """The units are the genes. With one group the null has no trend; with several, one trend for all."""
    constant, subjects = np.ones((len(basis), 1)), np.eye(subject_of.max() + 1)[subject_of]
    groups, size = in_group.astype(float), basis.shape[1]
    own_baselines = settings.chosen_model == "1"

    def model(trends: Floats, slopes: Floats | None, by_group: dict[str, Floats]) -> MixedModel:
        if own_baselines:  # model 1: beta_g fixed, c_gp random
            return MixedModel(
                np.hstack([groups[:, 1:], trends]), {}, {"gene:subject": subjects} | by_group, slopes, constant
            )
        return MixedModel(
            np.hstack([groups, trends]), {"subject": subjects}, {"gene": constant} | by_group, slopes
        )  # 1bis

    if groups.shape[1] == 1:
        return Hypotheses(model(basis[:, :0], None, {}), model(basis, basis, {}), size, size)
    # The package's model has no slopes per gene and group, so genes that respond in opposite ways cancel.
    as_in_package = settings.as_published and not own_baselines
    by_group = {} if as_in_package else {f"gene:group {k}": groups * basis[:, [k]] for k in range(size)}
    trends = np.hstack([basis * own[:, None] for own in groups.T])
    return Hypotheses(
        model(basis, basis, {}), model(trends, basis, by_group), size * (groups.shape[1] - 1), len(by_group)
    )

"""Were cases and controls measured alike? The test assumes so, and cannot tell a batch from a disease."""

import numpy as np
import pandas as pd

from persgp_core.controls.labellings import labellings_of
from persgp_core.controls.participants import Participants, People
from persgp_core.controls.views import views
from persgp_core.errors import listing
from persgp_core.runtime.arrays import Bools, Floats
from persgp_core.runtime.cache import Cache
from persgp_core.runtime.steps import step
from persgp_core.study.sheet import FIXED_COLUMNS

_LEVEL = 0.03  # 4 against 4 can reach 2/70
_NOISE_RATIO, _MISSING_GAP = 1.15, 0.01  # smaller differences are not worth a warning
_MOST_GENES = 2000


@step
def unlikeness(cache: Cache, participants: Participants) -> dict[str, str]:
    """How the groups differ in noise, missing values or a column that was not adjusted for, in a phrase each."""
    people, samples = participants.people, participants.study.samples
    measured = views(cache, participants).variations[0]
    residuals = measured.residuals[:, :: 1 + len(measured.counts) // _MOST_GENES]
    labellings, found = labellings_of(people.is_case, 0), {}

    noise = _noise([residuals[rows] for rows in measured.visits.rows])
    cases, controls = _medians(noise, people)
    if max(cases, controls) > _NOISE_RATIO * min(cases, controls) > 0 and _differs(_ranks(noise), labellings):
        found["noise"] = f"the cases' is {cases / controls:.2g} times the controls'"

    missing = measured.visits.subject_means(np.isnan(residuals).mean(axis=1))
    cases, controls = _medians(missing, people)
    if abs(cases - controls) > _MISSING_GAP and _differs(_ranks(missing), labellings):
        found["missing values"] = f"{cases:.0%} in cases, {controls:.0%} in controls"

    for name in samples.columns.drop([*FIXED_COLUMNS, *participants.study.adjusted_for, *participants.confounded_by]):
        if (phrase := _covariate(samples[name], people, labellings)) is not None:
            found[str(name)] = phrase
    return found


def _noise(by_subject: list[Floats]) -> Floats:
    """Per subject, the median step between visits, which a slow disease leaves alone; else the median residual."""
    steps = [np.diff(own, axis=0) for own in by_subject]
    repeated = not any(np.isnan(own).all() for own in steps)
    return np.array([pd.Series(np.abs(own).ravel()).median() for own in (steps if repeated else by_subject)])


def _covariate(cells: "pd.Series[str]", people: People, labellings: Bools) -> str | None:
    filled = cells.replace("", None)
    numbers = pd.to_numeric(filled, errors="coerce")
    if numbers.nunique() > 2 and numbers.count() == filled.count():
        by_subject = people.visits.subject_means(numbers.to_numpy(float)[people.samples])
        cases, controls = _medians(by_subject, people)
        differs = _differs(_ranks(by_subject), labellings)
        return f"median {cases:.3g} in cases, {controls:.3g} in controls" if differs else None
    levels = pd.get_dummies(filled, dtype=float)
    if not 1 < levels.shape[1] < len(people.names):
        return None
    shares = people.visits.subject_means(levels.to_numpy()[people.samples])
    if not _differs(shares, labellings):
        return None
    excess = shares[people.is_case].mean(axis=0) - shares[~people.is_case].mean(axis=0)
    return f"more {listing(levels.columns[excess > excess.max() / 2], 3)} in cases"


def _medians(by_subject: Floats, people: People) -> tuple[float, float]:
    controls, cases = pd.Series(by_subject).groupby(people.is_case).median()
    return cases, controls


def _ranks(by_subject: Floats) -> Floats:
    ranks = pd.Series(by_subject).rank()
    return np.asarray(ranks.fillna(ranks.mean()).fillna(0))[:, None]


def _differs(by_subject: Floats, labellings: Bools) -> bool:
    """A permutation test of the groups' squared distance in these columns."""
    distances = ((labellings @ (by_subject - by_subject.mean(axis=0))) ** 2).sum(axis=1)
    return bool((distances >= distances[0] - 1e-9).mean() <= _LEVEL)

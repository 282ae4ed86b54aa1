"""Were cases and controls measured alike? The test assumes so, and cannot tell a batch from a disease."""

import numpy as np
import pandas as pd

from persgp_core.controls.labellings import labellings_of
from persgp_core.controls.participants import Participants, People
from persgp_core.controls.views import views
from persgp_core.errors import listing
from persgp_core.runtime.arrays import Bools, Floats, observed_mean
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
    residuals = views(cache, participants).variations[0].residuals
    residuals = residuals[:: 1 + len(residuals) // _MOST_GENES]
    labellings, found = labellings_of(people.is_case, 0), {}

    noise = _noise(residuals)
    cases, controls = _medians(noise, people)
    if max(cases, controls) > _NOISE_RATIO * min(cases, controls) > 0 and _differs(_ranks(noise), labellings):
        found["noise"] = f"the cases' is {cases / controls:.2g} times the controls'"

    missing = _by_subject(np.isnan(residuals).mean(axis=0), people)
    cases, controls = _medians(missing, people)
    if abs(cases - controls) > _MISSING_GAP and _differs(_ranks(missing), labellings):
        found["missing values"] = f"{cases:.0%} in cases, {controls:.0%} in controls"

    for name in samples.columns.drop([*FIXED_COLUMNS, *participants.study.adjusted_for, *participants.confounded_by]):
        if (phrase := _covariate(samples[name], people, labellings)) is not None:
            found[str(name)] = phrase
    return found


def _noise(residuals: Floats) -> Floats:
    """Per subject, the median step between visits, which a slow disease leaves alone; else the median residual."""
    steps = np.diff(residuals, axis=2)
    repeated = (~np.isnan(steps)).any(axis=(0, 2)).all()
    sizes = np.abs(steps if repeated else residuals).transpose(1, 0, 2).reshape(residuals.shape[1], -1)
    return np.asarray(pd.DataFrame(sizes.T).median())


def _covariate(cells: "pd.Series[str]", people: People, labellings: Bools) -> str | None:
    filled = cells.replace("", None)
    numbers = pd.to_numeric(filled, errors="coerce")
    if numbers.nunique() > 2 and numbers.count() == filled.count():
        by_subject = _by_subject(numbers.to_numpy(float)[people.columns], people)
        cases, controls = _medians(by_subject, people)
        differs = _differs(_ranks(by_subject), labellings)
        return f"median {cases:.3g} in cases, {controls:.3g} in controls" if differs else None
    levels = pd.get_dummies(filled, dtype=float)
    if not 1 < levels.shape[1] < len(people.names):
        return None
    shares = np.transpose([_by_subject(level[people.columns], people) for level in levels.to_numpy().T])
    if not _differs(shares, labellings):
        return None
    excess = shares[people.is_case].mean(axis=0) - shares[~people.is_case].mean(axis=0)
    return f"more {listing(levels.columns[excess > excess.max() / 2], 3)} in cases"


def _by_subject(by_visit: Floats, people: People) -> Floats:
    return observed_mean(np.where(people.columns >= 0, by_visit, np.nan), axis=1)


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

"""Telling cases from controls by their overlap with the pool, in repeated stratified cross-validation."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from persgp_core.errors import InputError
from persgp_core.methods.peep.profiles import disease_pool, thresholds, z_scores
from persgp_core.runtime.arrays import Bools, Floats, Ints
from persgp_core.runtime.work import in_parallel
from persgp_core.settings import PeepSettings

FOLDS, REPEATS, NEIGHBOURS = 5, 100, 15
POOL, NEAREST = "pool overlap", "nearest neighbours"
_GRID = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class Classification:
    auc: pd.DataFrame  # by classifier: mean and sd over repeats
    roc: pd.DataFrame  # classifier, false_positive_rate, sensitivity: averaged over folds
    cut_offs: pd.DataFrame  # by share of the pool: sensitivity and specificity of the held-out subjects


def random_folds(is_case: Bools, seed: int, repeats: int = REPEATS) -> Ints:
    """(repeats, subjects): each subject's fold. Both groups are dealt out evenly."""
    if min(is_case.sum(), (~is_case).sum()) < FOLDS:
        raise InputError(
            f"Cross-validation needs {FOLDS} cases and {FOLDS} controls, so that every fold has one of each."
        )
    random = np.random.default_rng(seed)
    order = np.argsort(is_case + random.random((repeats, len(is_case))), axis=1)
    return np.argsort(order, axis=1) % FOLDS


def held_out_scores(values: Floats, is_case: Bools, folds: Ints, settings: PeepSettings) -> Floats:
    """(repeats, subjects): the share of the pool in each profile. Reference and pool come from the other folds."""
    # Folds that hold out the same controls share their profiles.
    by_reference: dict[bytes, list[tuple[int, Bools]]] = defaultdict(list)
    for repeat, assignment in enumerate(folds):
        for fold in range(FOLDS):
            by_reference[((assignment != fold) & ~is_case).tobytes()].append((repeat, assignment == fold))
    scores = np.zeros(folds.shape)

    def score(reference: bytes) -> None:
        z, count = z_scores(values, values[np.frombuffer(reference, dtype=bool)])
        profiles, tested = np.abs(z) >= thresholds(settings, count), ~np.isnan(z)
        for repeat, held_out in by_reference[reference]:
            training = is_case & ~held_out
            _, pool = disease_pool(profiles[training], int(tested[training].any(axis=0).sum()))
            scores[repeat, held_out] = (profiles[held_out] & pool).sum(axis=1) / max(pool.sum(), 1)

    in_parallel("Cross-validating", score, list(by_reference))
    return scores


def neighbour_scores(values: Floats, is_case: Bools, folds: Ints) -> Floats:
    """The share of cases among the 15 training subjects whose expression correlates best; of 15 or fewer, half."""
    correlation = (
        pd.DataFrame(values.T).corr().fillna(-1).to_numpy() if np.isnan(values).any() else _correlation(values)
    )
    ranked = np.argsort(-correlation, axis=1)
    scores = np.empty(folds.shape)
    for repeat, assignment in enumerate(folds):
        training = assignment[ranked] != assignment[:, None]
        # If all were neighbours, everyone would get the same score.
        available = training.sum(axis=1, keepdims=True)
        nearest = training & (training.cumsum(axis=1) <= np.where(available > NEIGHBOURS, NEIGHBOURS, available // 2))
        scores[repeat] = (nearest & is_case[ranked]).sum(axis=1) / nearest.sum(axis=1)
    return scores


def _correlation(values: Floats) -> Floats:
    centred = values - values.mean(axis=1, keepdims=True)
    centred /= np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-300)
    return np.asarray(centred @ centred.T)


def cross_validate(values: Floats, is_case: Bools, settings: PeepSettings, seed: int) -> Classification:
    folds = random_folds(is_case, seed)
    scores = {
        POOL: held_out_scores(values, is_case, folds, settings),
        NEAREST: neighbour_scores(values, is_case, folds),
    }
    aucs, curves = {}, []
    for name, own in scores.items():
        per_fold = [
            _roc(row[at == fold], is_case[at == fold])
            for row, at in zip(own, folds, strict=True)
            for fold in range(FOLDS)
        ]
        per_repeat = np.reshape([auc for auc, _ in per_fold], (-1, FOLDS)).mean(axis=1)
        aucs[name] = {"mean": per_repeat.mean(), "sd": per_repeat.std(ddof=1)}
        sensitivity = np.mean([curve for _, curve in per_fold], axis=0)
        curves.append(
            pd.DataFrame(
                {
                    "classifier": name,
                    "false_positive_rate": np.append(0, _GRID),
                    "sensitivity": np.append(0, sensitivity),
                }
            )
        )
    shares = _GRID * max(scores[POOL].max(), 0.01)
    called = scores[POOL][:, :, None] > shares
    rates = {
        "sensitivity": called[:, is_case].mean(axis=(0, 1)),
        "specificity": 1 - called[:, ~is_case].mean(axis=(0, 1)),
    }
    return Classification(
        pd.DataFrame(aucs).T,
        pd.concat(curves, ignore_index=True),
        pd.DataFrame(rates, pd.Index(shares, name="share_of_pool")),
    )


def _roc(scores: Floats, is_case: Bools) -> tuple[float, Floats]:
    """The area under the curve, in which ties count half, and the sensitivity along `_GRID`."""
    called = scores >= np.append(np.inf, np.unique(scores)[::-1])[:, None]
    false, true = called[:, ~is_case].mean(axis=1), called[:, is_case].mean(axis=1)
    return float(np.trapezoid(true, false)), np.interp(_GRID + 1e-12, false, true)

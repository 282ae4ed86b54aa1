"""Groups of cases who disturb the same pathways, and whether the grouping is more than chance.

Any cohort can be cut into groups, and a cut through one long cloud is even stable. So a grouping must come back from
other people and other genes, and must leave a gap between its groups.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import sparse

from persgp_core.controls.set_scores import set_sums
from persgp_core.runtime.arrays import Floats, Ints
from persgp_core.runtime.work import in_parallel

SMALLEST_GROUP = 5
LEAST_STABILITY = 0.75  # Hennig's (2007) bar for a valid cluster
MOST_BETWEEN = 0.5
ROUNDS = 30
_COUNTS, _MOVES = range(2, 7), 5
_SAMPLED_SHARE, _MOST_SAMPLED = 0.8, 400


@dataclass(frozen=True)
class Grouping:
    labels: Ints  # per case, from 0 for the largest group
    stability: Floats  # per group
    between: float  # cases half-way between the two least parted groups, over those at either's centre
    places: Floats  # (cases, 2): the profiles' first principal components

    @property
    def survives(self) -> bool:
        is_large = np.bincount(self.labels).min() >= SMALLEST_GROUP
        return bool(is_large and self.stability.min() >= LEAST_STABILITY and self.between <= MOST_BETWEEN)


def group_cases(members: sparse.csr_array, cases: Floats, healthy: Floats, seed: int) -> Grouping:
    """The finest grouping that survives, or else the most stable.

    `cases` is (genes, cases) of own weights, `healthy` the controls' mean of them, and `members` the pathways.
    """
    excess = (cases - healthy[:, None]).astype(np.float32)

    def profiles(genes: np.ndarray) -> Floats:
        """(cases, pathways), of length 1: how ill someone is does not count."""
        scores = set_sums(members, excess * genes[:, None]).T.astype(float)
        return np.asarray(scores / np.maximum(np.linalg.norm(scores, axis=1, keepdims=True), 1e-12))

    def resampled(number: int) -> tuple[Floats, Floats]:
        random = np.random.default_rng([seed, number])
        half = random.random(len(excess)) < 0.5
        halves = profiles(half), profiles(~half)
        size = min(round(_SAMPLED_SHARE * len(whole)), _MOST_SAMPLED)
        cuts = [_cuts(own, random.permutation(len(own))[:size]) for own in halves]
        agreement = [np.minimum(*(_best_overlaps(labels, own[at]) for own in cuts)) for at, labels in enumerate(found)]
        return np.array(agreement), np.array([_around_the_middle(labels, *halves) for labels in cuts[0]])

    whole = profiles(np.ones(len(excess), dtype=bool))
    found = _cuts(whole, np.arange(len(whole)))
    stability, crowding = (
        np.mean(own, axis=0)
        for own in zip(*in_parallel("Grouping the patients", resampled, range(ROUNDS)), strict=True)
    )
    left, sizes, _ = np.linalg.svd(whole - whole.mean(axis=0), full_matrices=False)
    places = np.pad(left * sizes, [(0, 0), (0, 2)])[:, :2]
    groupings = [
        Grouping(labels, stable[: labels.max() + 1], float(middle / max(centre, 1e-9)), places)
        for labels, stable, (middle, centre) in zip(found, stability, crowding, strict=True)
    ]
    surviving = [own for own in groupings if own.survives and own.labels.max()]
    return surviving[-1] if surviving else max(groupings, key=lambda own: own.stability.min())


def _cuts(profiles: Floats, sampled: Ints) -> list[Ints]:
    """For each count k, k-means of the `sampled` from Ward's groups; everyone then joins the nearest centre.

    k groups differ in k - 1 directions, so only the first k principal components are used. The rest is noise.
    """
    from scipy.cluster.hierarchy import fcluster, linkage

    centred, cuts = profiles - profiles[sampled].mean(axis=0), []
    components = centred @ np.linalg.svd(centred[sampled], full_matrices=False).Vh.T
    for count in _COUNTS:
        places = components[:, :count]
        labels = fcluster(linkage(places[sampled], "ward"), count, "maxclust")
        for _ in range(_MOVES):
            centres = _centres(places[sampled], labels)
            nearest = ((centres**2).sum(axis=1) - 2 * places @ centres.T).argmin(axis=1)
            labels = nearest[sampled]
        cuts.append(np.argsort(np.argsort(-np.bincount(nearest), kind="stable"))[nearest])
    return cuts


def _centres(profiles: Floats, labels: Ints) -> Floats:
    return np.array([profiles[labels == label].mean(axis=0) for label in np.unique(labels)])


def _best_overlaps(labels: Ints, other: Ints) -> Floats:
    """Per group, its Jaccard index with the most similar group of the `other` grouping."""
    shared = np.zeros((_COUNTS[-1], _COUNTS[-1]))
    np.add.at(shared, (labels, other), 1)
    either = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
    return np.asarray((shared / np.maximum(either, 1)).max(axis=1))


def _around_the_middle(labels: Ints, learnt_from: Floats, held_out: Floats) -> tuple[int, int]:
    """Of the two least parted groups: the cases near the middle of the line between them, and near its emptier end.

    The line is learnt from other genes than the cases' places on it, or it would find a gap in noise.
    """
    centres, counts = _centres(learnt_from, labels), [(1, 1)] * int(labels.max() == 0)
    for one, other in combinations(range(len(centres)), 2):
        places = held_out @ (centres[other] - centres[one])
        start, end = np.median(places[labels == one]), np.median(places[labels == other])
        places = places[np.isin(labels, (one, other))]
        first, middle, last = (
            int((np.abs(places - at) <= abs(end - start) / 6).sum()) for at in (start, (start + end) / 2, end)
        )
        counts.append((middle, min(first, last)))
    return max(counts, key=lambda own: (own[0] + 0.5) / (own[1] + 0.5))

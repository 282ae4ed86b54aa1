"""Five ways to cluster profiles into 2 to 9 clusters, judged by the Dunn index.

No full distance matrix is built: algorithms that need one run on a sample, and the rest join their nearest.
"""

import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd

from persgp_core.runtime.arrays import Floats, Ints
from persgp_core.runtime.kernels import compiled
from persgp_core.runtime.work import WORKERS, in_parallel

COUNTS = range(2, 10)
_SAMPLES = {"hierarchical": 4000, "PAM": 800, "Gaussian mixture": 2000}
_STRIP = 128
_MOST_JUDGED = 20_000  # the Dunn index compares every two profiles


def _nearest(points: Floats, centres: Floats) -> Ints:
    lengths = (centres**2).sum(axis=1)
    return np.concatenate(
        [(lengths - 2 * part @ centres.T).argmin(axis=1) for part in np.array_split(points, 1 + len(points) // 1000)]
    )


def _hierarchical(points: Floats, sample: Floats, _: int) -> list[Ints]:
    from scipy.cluster.hierarchy import fcluster, linkage

    tree, nearest = linkage(sample, "ward"), _nearest(points, sample)
    return [fcluster(tree, count, "maxclust")[nearest] for count in COUNTS]


def _k_means(points: Floats, _: Floats, seed: int) -> list[Ints]:
    from sklearn.cluster import KMeans

    return [KMeans(count, n_init=3, random_state=seed).fit_predict(points) for count in COUNTS]


def _mixture(points: Floats, sample: Floats, seed: int) -> list[Ints]:
    from sklearn.mixture import GaussianMixture

    return [
        GaussianMixture(count, reg_covar=1e-3, tol=1e-2, random_state=seed).fit(sample).predict(points)
        for count in COUNTS
    ]


def _pam(points: Floats, sample: Floats, _: int) -> list[Ints]:
    """Partitioning around medoids: add the best medoid, then make the best swap until none helps."""
    from scipy.spatial.distance import cdist

    distances = cdist(sample, sample).astype(np.float32)
    medoids, labels = [int(distances.sum(axis=0).argmin())], []
    for count in COUNTS:
        medoids.append(int(np.minimum(distances, distances[medoids].min(axis=0)).sum(axis=1).argmin()))
        for _ in range(100):
            own, (first, second) = distances[medoids].argmin(axis=0), np.sort(distances[medoids], axis=0)[:2]
            # The cost of adding a candidate, plus what the members of the medoid that it replaces then lose.
            added = np.minimum(distances, first)
            costs = (
                added.sum(axis=1, keepdims=True)
                + (np.minimum(distances, second) - added) @ np.eye(count, dtype=np.float32)[own]
            )
            candidate, replaced = divmod(int(costs.argmin()), count)
            if costs[candidate, replaced] >= first.sum() * (1 - 1e-5):
                break
            medoids[replaced] = candidate
        labels.append(_nearest(points, sample[medoids]))
    return labels


def _self_organising_map(points: Floats, _: Floats, __: int) -> list[Ints]:
    """Batch training of a chain of units, laid along the first principal axis, as the neighbourhood shrinks."""
    along = points[np.argsort(points[:, 0], kind="stable")]
    labels = []
    for count in COUNTS:
        units, places = along[((np.arange(count) + 0.5) / count * len(points)).astype(int)], np.arange(count)
        for radius in np.geomspace(count / 3, 0.2, 15):
            pull = np.exp(-np.minimum((places[:, None] - places) ** 2 / (2 * radius**2), 50))[_nearest(points, units)]
            units = pull.T @ points / pull.sum(axis=0)[:, None]
        labels.append(_nearest(points, units))
    return labels


ALGORITHMS: dict[str, Callable[[Floats, Floats, int], list[Ints]]] = {
    "hierarchical": _hierarchical,
    "k-means": _k_means,
    "PAM": _pam,
    "Gaussian mixture": _mixture,
    "self-organising map": _self_organising_map,
}
CANDIDATES = pd.MultiIndex.from_product([list(ALGORITHMS), list(COUNTS)], names=["algorithm", "clusters"])


def all_clusterings(profiles: Floats, seed: int) -> tuple[Ints, Floats]:
    """Labels as (profiles, CANDIDATES), from 0 for the largest cluster; and each candidate's Dunn index."""
    from sklearn.exceptions import ConvergenceWarning

    # Principal axes keep the distances, in fewer dimensions.
    left, sizes, _ = np.linalg.svd(profiles - profiles.mean(axis=0), full_matrices=False)
    points = np.ascontiguousarray((left * sizes)[:, : max(int((sizes > 1e-7 * sizes[0]).sum()), 1)].round(7))
    order = np.random.default_rng(seed).permutation(len(points))
    shuffled, judged = points[order], order[:_MOST_JUDGED]
    # Straight lines all have one of two shapes, so there may be fewer distinct profiles than clusters.
    warnings.filterwarnings("ignore", category=ConvergenceWarning)
    by_algorithm = in_parallel(
        "Clustering",
        lambda name: ALGORITHMS[name](points, shuffled[: _SAMPLES.get(name)], seed % 2**32),
        list(ALGORITHMS),
    )
    labels = np.column_stack(
        [np.argsort(np.argsort(-np.bincount(own), kind="stable"))[own] for each in by_algorithm for own in each]
    ).astype(np.int8)
    complete = labels.max(axis=0) + 1 == CANDIDATES.get_level_values("clusters")
    return labels, np.where(complete, dunn_indices(points[judged], labels[judged]), np.nan)


def dunn_indices(points: Floats, labels: Ints) -> Floats:
    """For each column of labels: the smallest distance between clusters over the largest within one."""
    shares = 4 * WORKERS
    distinct = ~pd.DataFrame(np.column_stack([points, labels])).duplicated().to_numpy()
    points, labels = points[distinct], labels[distinct]
    varied = np.flatnonzero(labels.max(axis=0) > 0)
    by_axis, own_labels = np.ascontiguousarray(points.T), np.ascontiguousarray(labels[:, varied].T, dtype=np.int8)
    extremes = np.array(
        in_parallel("Judging the clusters", lambda share: _extremes(by_axis, own_labels, share, shares), range(shares))
    )
    indices = np.full(labels.shape[1], np.nan)
    indices[varied] = np.sqrt(extremes[:, 0].min(axis=0) / np.maximum(extremes[:, 1].max(axis=0), 1e-12))
    return indices


@compiled
def _extremes(by_axis: Floats, labels: Ints, share: int, shares: int) -> Floats:
    """Squared distances, between every `shares`-th strip of points and all from there on."""
    count, extremes, squares = by_axis.shape[1], np.zeros((2, len(labels))), np.empty(_STRIP)
    extremes[0] = 1e300
    for start in range(share * _STRIP, count, shares * _STRIP):
        width = min(_STRIP, count - start)
        for i in range(start, count):
            for j in range(width):
                squares[j] = 0.0
            for axis in range(len(by_axis)):
                place = by_axis[axis, i]
                for j in range(width):
                    gap = by_axis[axis, np.uint64(start + j)] - place
                    squares[j] += gap * gap
            # As whole numbers, positive floats keep their order, and their extremes are found several at a time.
            bits = squares[:width].view(np.int64)
            lowest = highest = bits[0]
            for j in range(width):
                lowest, highest = min(lowest, bits[j]), max(highest, bits[j])
            least, most = np.int64(lowest).view(np.float64), np.int64(highest).view(np.float64)
            for own in range(len(labels)):
                near, far, label, records = extremes[0, own], extremes[1, own], labels[own, i], 0
                for j in range(width if least < near or most > far else 0):  # most strips can set no record
                    records += squares[j] > far if labels[own, np.uint64(start + j)] == label else squares[j] < near
                for j in range(width if records else 0):
                    if labels[own, start + j] == label:
                        extremes[1, own] = max(extremes[1, own], squares[j])
                    else:
                        extremes[0, own] = min(extremes[0, own], squares[j])
    return extremes

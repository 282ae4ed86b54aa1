"""How many trends a set's genes follow: Ward's clustering, and the gap statistic."""

import numpy as np

from persgp_core.runtime.arrays import Floats, Ints
from persgp_core.runtime.kernels import compiled

MOST_TRENDS, REFERENCES = 4, 100


def trend_labels(profiles: Floats, seed: int) -> Ints:
    """Each gene's trend, from 0 for the commonest."""
    left, sizes, _ = np.linalg.svd(profiles - profiles.mean(axis=0), full_matrices=False)
    points = (left * sizes)[:, sizes > max(1e-6 * sizes[0], 1e-9)]
    if not points.shape[1] or len(points) <= MOST_TRENDS:
        return np.zeros(len(profiles), dtype=int)
    # The references are uniform in the box of the principal axes.
    references = np.random.default_rng(seed).random((REFERENCES, *points.T.shape)) * np.ptp(points, axis=0)[:, None]
    labels, spreads = ward_cuts(np.ascontiguousarray(np.concatenate([points.T[None], references])))
    logs = np.log(np.maximum(spreads, 1e-300))
    gaps, errors = logs[1:].mean(axis=0) - logs[0], logs[1:].std(axis=0, ddof=1) * np.sqrt(1 + 1 / REFERENCES)
    # The smallest number within one standard error of the first local maximum.
    peak = int(np.argmax(np.append(np.diff(gaps) <= 0, True)))
    _, chosen = np.unique(labels[0, np.argmax(gaps >= gaps[peak] - errors[peak])], return_inverse=True)
    return np.argsort(np.argsort(-np.bincount(chosen), kind="stable"))[chosen]


@compiled
def ward_cuts(clouds: Floats) -> tuple[Ints, Floats]:
    """For each cloud (axes, points), cut into 1 to 4 clusters: the labels, and W = sum over clusters of the
    unsquared distances within / (2 size). A hundred calls of SciPy per set would take longer than all the fits.
    """
    count, axes, size = clouds.shape
    labels, spreads = np.zeros((count, MOST_TRENDS, size), np.int64), np.zeros((count, MOST_TRENDS))
    centres, weights, costs = np.empty((axes, size)), np.empty(size), np.empty(size)
    names, chain, parents, heights = (
        np.empty(size, np.int64),
        np.empty(size, np.int64),
        np.empty(size, np.int64),
        np.empty(size),
    )
    for cloud in range(count):
        for i in range(size):
            weights[i], names[i], parents[i], heights[i] = 1.0, i, i, -1.0
            for axis in range(axes):
                centres[axis, i] = clouds[cloud, axis, i]
        # Follow nearest neighbours until two are each other's. Live clusters stay packed at the front.
        live, length = size, 0
        while live > 1:
            if length == 0:
                chain[0], length = 0, 1
            top = chain[length - 1]
            for j in range(live):
                costs[j] = 0.0
            for axis in range(axes):
                for j in range(live):
                    costs[j] += (centres[axis, j] - centres[axis, top]) ** 2
            for j in range(live):
                costs[j] *= weights[j] * weights[top] / (weights[j] + weights[top])
            costs[top] = 1e300
            nearest = chain[length - 2] if length > 1 else top
            lowest = costs[nearest] * (1 - 1e-12)
            for j in range(live):
                if costs[j] < lowest:
                    nearest, lowest = j, costs[j]
            if length == 1 or nearest != chain[length - 2]:
                chain[length], length = nearest, length + 1
                continue
            kept, gone = min(top, nearest), max(top, nearest)
            parents[names[gone]], heights[names[gone]] = names[kept], lowest
            length, live = length - 2, live - 1
            for axis in range(axes):
                centres[axis, kept] += (
                    (centres[axis, gone] - centres[axis, kept]) * weights[gone] / (weights[kept] + weights[gone])
                )
                centres[axis, gone] = centres[axis, live]
            weights[kept] += weights[gone]
            weights[gone], names[gone] = weights[live], names[live]
            for link in range(length):
                chain[link] = gone if chain[link] == live else chain[link]

        within, sizes = np.zeros(size), np.zeros(size)
        for cut in range(MOST_TRENDS):
            if cut:  # undo the highest merge that is left
                highest = heights.argmax()
                parents[highest], heights[highest] = highest, -1.0
            for i in range(size):
                root = i
                while parents[root] != root:
                    root = parents[root]
                labels[cloud, cut, i] = root
        for cut in range(MOST_TRENDS):
            own = labels[cloud, cut]
            within[:], sizes[:] = 0.0, 0.0
            for i in range(size):
                for j in range(i):
                    costs[j] = 0.0
                for axis in range(axes):
                    for j in range(i):
                        costs[j] += (clouds[cloud, axis, j] - clouds[cloud, axis, i]) ** 2
                total = 0.0
                for j in range(i):
                    total += np.sqrt(costs[j]) * (own[j] == own[i])
                within[own[i]] += total
                sizes[own[i]] += 1
            for i in range(size):
                spreads[cloud, cut] += within[i] / max(sizes[i], 1)
    return labels, spreads

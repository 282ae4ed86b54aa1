"""Each gene's F: how much of it the subject's smooth principal components explain."""

from itertools import pairwise

import numpy as np

from persgp_core.runtime.arrays import Floats

_EXPLAINED = 0.9


def f_statistics(times: Floats, genes: Floats) -> Floats:
    from scipy.interpolate import CubicSpline

    covariance = genes.T @ genes / len(genes)
    # The diagonal also holds the noise, so only the rest is smoothed.
    first, second = np.nonzero(~np.eye(len(times), dtype=bool))
    s, u, entries = times[first], times[second], covariance[first, second]
    bandwidth = 1.1 * _bandwidth(times, s, u, entries)

    grid = np.linspace(0, 1, 51)
    variances, vectors = np.linalg.eigh(_surface(s, u, entries, grid, bandwidth))
    positive = variances[::-1].clip(0)
    count = min(int(np.argmax(positive.cumsum() > _EXPLAINED * positive.sum())) + 1, len(times) - 1)
    components, _ = np.linalg.qr(CubicSpline(grid, vectors[:, ::-1][:, :count], bc_type="natural")(times))
    residual = np.maximum(len(times) - 1 - ((genes @ components) ** 2).sum(axis=1), 0)

    # delta = 2 times the integral, over the middle, of the variance with noise less that without
    middle = grid[13:38, None]
    with_noise = _intercepts([times - middle], (times - middle) ** 2, covariance.diagonal(), bandwidth)
    distances = (s - middle) ** 2 + (u - middle) ** 2
    without = _intercepts(
        [np.broadcast_to((s - u) ** 2, distances.shape), s + u - 2 * middle], distances, entries, bandwidth
    )
    delta = max(
        2 * float(CubicSpline(middle[:, 0], with_noise - without, bc_type="natural").integrate(grid[13], grid[37])),
        1e-12,
    )
    return np.asarray((len(times) - 1 - residual) / (residual + delta))


def _intercepts(regressors: list[Floats], distances: Floats, values: Floats, bandwidth: float) -> Floats:
    """At each place (a row of `distances`, squared), the intercept of least squares with Gaussian weights."""
    design = np.stack([np.ones_like(distances), *regressors], axis=1)
    weighted = design * np.exp(-(distances - distances.min(axis=1, keepdims=True)) / (2 * bandwidth**2))[:, None]
    normal = weighted @ design.mT
    normal += 1e-15 * normal[:, :1, :1] * np.eye(len(regressors) + 1)
    return np.linalg.solve(normal, (weighted @ values)[..., None])[:, 0, 0]


def _surface(s: Floats, u: Floats, entries: Floats, grid: Floats, bandwidth: float) -> Floats:
    """The local linear smooth on grid x grid. It is symmetric, so half is computed."""
    rows, columns = np.triu_indices(len(grid))
    along, across = s - grid[rows, None], u - grid[columns, None]
    surface = np.empty((len(grid), len(grid)))
    surface[rows, columns] = surface[columns, rows] = _intercepts(
        [along, across], along**2 + across**2, entries, bandwidth
    )
    return surface


def _bandwidth(times: Floats, s: Floats, u: Floats, entries: Floats) -> float:
    """The first local minimum of generalised cross-validation, going up from narrow."""
    from scipy.interpolate import RegularGridInterpolator

    grid = np.linspace(0, 1, 30)

    def gcv(bandwidth: float) -> float:
        fitted = RegularGridInterpolator((grid, grid), _surface(s, u, entries, grid, bandwidth))(
            np.column_stack([s, u])
        )
        return float(((entries - fitted) ** 2).sum() / (1 - 1 / (2 * np.pi * len(entries) * bandwidth**2)) ** 2)

    def before_first_rise(candidates: Floats) -> float:
        scored = pairwise((float(bandwidth), gcv(bandwidth)) for bandwidth in candidates)
        return next((one for (one, score), (_, following) in scored if following > score), float(candidates[-1]))

    candidates = np.sort(np.geomspace(0.3 * (times[2:] - times[:-2]).max(), 0.25, 10))
    best = before_first_rise(candidates)
    return before_first_rise(np.geomspace(candidates[8], 0.5, 10)) if best == candidates[-1] else best

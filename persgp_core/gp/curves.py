"""The curve at new times, mixed over the hyperparameters (Eq. 4 and 7).

With psi = V' Phi(t), a node has

    mean = sum_i psi_i gain_i b_i,    variance = n (r (1 - |psi|^2) + sum_i psi_i^2 gain_i),

and the mixture adds the spread of the nodes' means. Axes are as in `design`, with X new times and S shapes.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from persgp_core.gp.design import Design
from persgp_core.gp.mixture import RANK_STEP, mixture
from persgp_core.gp.observations import Observations
from persgp_core.gp.posterior import Posterior, Summary, summarise
from persgp_core.runtime.arrays import Floats
from persgp_core.settings import Priors

_SHAPE_TOLERANCE = 1e-4  # root mean square, for a curve of unit size


@dataclass(frozen=True)
class Curves:
    mean: Floats  # (times, features)
    variance: Floats


def predict(seen: Observations, priors: Priors, new_times: Floats) -> Curves:
    """Noise-free curves of each feature."""
    count = len(new_times)
    moments = summarise(seen, priors, partial(_moments_for, new_times, False), 2 * count, with_noise=True)
    return Curves(moments[:count], moments[count:])


def predict_observation(seen: Observations, priors: Priors, time: float) -> tuple[Floats, Floats]:
    """The mean and variance of a new sample at one time, noise included."""
    summary_for = partial(_moments_for, np.array([time]), True)
    mean, variance = summarise(seen, priors, summary_for, 2, with_noise=True, coarse=True)
    return mean, variance


def _moments_for(new_times: Floats, noisy: bool, design: Design) -> Summary:
    """Means above variances. All nodes' means are mixtures of a few smooth shapes, so the spread is found on those."""
    phi, single = design.basis.at(new_times), np.float32
    psi = phi @ design.rotation
    unexplained = np.maximum(1 - (psi**2).sum(axis=-1, keepdims=True), 0)
    per_noise = psi**2 @ design.gain.mT + unexplained * design.basis.nodes.ratios + noisy
    per_noise = per_noise.transpose(0, 2, 1, 3).reshape(len(psi), len(new_times), -1).astype(single)

    shapes, sizes, _ = np.linalg.svd(np.hstack(list(phi)) / np.sqrt(len(phi) * len(new_times)), full_matrices=False)
    shapes = shapes[:, : max(1, np.count_nonzero(sizes > _SHAPE_TOLERANCE))]
    # Cast and padded before they are multiplied: with a pattern of gaps per feature, the product is large.
    padding = [(0, 0)] * 3 + [(0, -psi.shape[-1] % RANK_STEP)]
    on_shapes, gain = (np.pad(factor.astype(single), padding) for factor in (shapes.T @ psi, design.gain))
    loadings = on_shapes[:, :, None] * gain[:, :, :, None]  # (T, L, G, S, R)
    first, second = np.tril_indices(shapes.shape[1])
    products = (shapes[:, first] * shapes[:, second] * np.where(first == second, 1, 2)).astype(single)
    shapes = shapes.astype(single)

    def moments(posterior: Posterior) -> Floats:
        mean, spread = mixture(loadings, posterior.projected, posterior.weights)
        noise = np.multiply(posterior.weights, posterior.noise, out=posterior.noise)
        variance = per_noise @ noise.reshape(len(noise), -1, noise.shape[-1]) + products @ spread
        variance /= posterior.total[:, None]
        return np.concatenate([shapes @ mean + posterior.centre[:, None].astype(single), variance], axis=1)

    return moments

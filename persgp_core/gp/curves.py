"""The noise-free curve at new times, mixed over the hyperparameters (Eq. 4 and 7)."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from persgp_core.arrays import Floats
from persgp_core.gp.posterior import Posterior, summarise
from persgp_core.gp.priors import Priors

BAND_90 = 1.6448536269514722
_REFERENCE_RATIO = 100


@dataclass(frozen=True)
class Curves:
    mean: Floats  # (times, features)
    variance: Floats


def predict(times: Floats, values: Floats, priors: Priors, new_times: Floats) -> Curves:
    """Curves for each column of `values` (samples, features)."""
    count = len(new_times)
    moments = summarise(times, values, priors, partial(_moments, new_times), 2 * count, with_noise=True)
    return Curves(moments[:count], moments[count:])


def predict_observation(times: Floats, values: Floats, priors: Priors, time: float) -> tuple[Floats, Floats]:
    """The mean and variance of a new sample at one time, noise included."""

    def moments(posterior: Posterior) -> Floats:
        psi, per_noise = _loadings(posterior, np.array([time]))
        means = (psi * posterior.gain).astype(np.float32) @ posterior.projected.astype(np.float32)
        noise = (1 + per_noise).astype(np.float32) @ np.multiply(
            posterior.weights, posterior.noise, out=posterior.noise
        )
        mean = np.einsum("tlgb,tlgb->tb", posterior.weights, means) / posterior.total
        means -= mean[:, None, None]
        spread = np.einsum("tlgb,tlgb->tb", posterior.weights, np.square(means, out=means))
        return np.stack([mean + posterior.centre, (noise.sum(axis=(1, 2)) + spread) / posterior.total], axis=1)

    mean, variance = summarise(times, values, priors, moments, 2, with_noise=True, coarse=True)
    return mean, variance


def _loadings(posterior: Posterior, new_times: Floats) -> tuple[Floats, Floats]:
    """psi as (T, L, times, R), and each node's variance per unit of noise as (T, L, times, G)."""
    psi = posterior.basis.at(new_times) @ posterior.rotation
    unexplained = np.maximum(1 - (psi**2).sum(axis=-1, keepdims=True), 0)
    return psi, psi**2 @ posterior.gain.mT + unexplained * posterior.basis.nodes.ratios


def _moments(new_times: Floats, posterior: Posterior) -> Floats:
    """Means above variances. With psi = V' Phi(t), a node has

        mean = sum_i psi_i gain_i b_i,    variance = n (r (1 - |psi|^2) + sum_i psi_i^2 gain_i),

    and the mixture adds the spread of the nodes' means.
    """
    single = np.float32
    basis, weights = posterior.basis, posterior.weights
    weights /= posterior.total[:, None, None]
    psi, per_noise = _loadings(posterior, new_times)
    variance = _over_lengths(per_noise.astype(single), np.multiply(weights, posterior.noise, out=posterior.noise))

    # Each mean is a reference fit plus a small shift, so that single precision can hold its square.
    reference_gain = posterior.gain[:, :, np.searchsorted(basis.nodes.ratios[:-1], _REFERENCE_RATIO), None]
    shift = (posterior.gain - reference_gain).mT.astype(single)
    b, loadings = posterior.projected.astype(single), psi.astype(single)
    reference = (psi * reference_gain).astype(single) @ b
    mean_shift = loadings @ ((shift @ weights) * b)
    share = weights.sum(axis=2, keepdims=True)
    mean = np.einsum("tlxb,tlb->txb", reference, share[:, :, 0]) + mean_shift.sum(axis=1)

    # sum_r w shift^2 = sum over i <= j of psi_i psi_j b_i b_j (sum_r w shift_i shift_j), twice if i < j
    first, second = np.tril_indices(b.shape[2])
    products = (shift[:, :, first] * shift[:, :, second]) @ weights
    for i in range(b.shape[2]):
        products[:, :, i * (i + 1) // 2 : (i + 1) * (i + 2) // 2] *= b[:, :, i, None] * b[:, :, : i + 1]
    twice = np.where(first == second, 1, 2).astype(single)
    variance += _over_lengths(loadings[..., first] * loadings[..., second] * twice, products)
    reference -= mean[:, None]
    mean_shift *= 2
    mean_shift += share * reference
    variance += np.einsum("tlxb,tlxb->txb", reference, mean_shift)
    return np.concatenate([mean + posterior.centre[:, None].astype(single), variance], axis=1)


def _over_lengths(left: Floats, right: Floats) -> Floats:
    """The sum over L of (T, L, X, K) @ (T, L, K, B), as one product."""
    tiles, _, rows, _ = left.shape
    return left.transpose(0, 2, 1, 3).reshape(tiles, rows, -1) @ right.reshape(tiles, -1, right.shape[-1])

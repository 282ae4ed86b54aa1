"""The weighted Mann-Whitney test with correlation between genes, and its calibration."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import stdtr

from persgp_core.methods.funnel.curves import EIGENFUNCTIONS
from persgp_core.methods.funnel.weights import gene_weights
from persgp_core.runtime.arrays import Floats
from persgp_core.runtime.work import in_parallel

SHUFFLES = 24
_KEPT_VARIANCE = 0.999


def mean_correlation(members: sparse.csr_array, genes: Floats) -> float:
    """The mean over sets of the mean correlation between two members."""
    sizes = np.diff(members.indptr)
    within = (((members @ genes) ** 2).sum(axis=1) / (genes.shape[1] - 1) - sizes)[sizes > 1] / (sizes * (sizes - 1))[
        sizes > 1
    ]
    return float(within.mean()) if len(within) else 0.0


def excess(weights: sparse.csr_array, f: Floats) -> Floats:
    """U - E per set: U = sum of w_i r_i, with r_i the non-members whose F is below member i's; E = m2 sum w / 2."""
    sizes = np.diff(weights.indptr)
    set_of = np.repeat(np.arange(len(sizes)), sizes)
    overall = pd.Series(f).rank().to_numpy()[weights.indices]
    below = overall - pd.Series(overall).groupby(set_of).rank().to_numpy()
    return np.bincount(set_of, weights.data * (below - (len(f) - sizes[set_of]) / 2), len(sizes)).astype(float)


def spread(weights: sparse.csr_array, rho: float) -> Floats:
    """The sd of U, when members correlate by rho; infinite if all weights are zero."""
    others = weights.shape[1] - np.diff(weights.indptr)
    own = weights.multiply(weights).sum(axis=1)
    crossed = weights.sum(axis=1) ** 2 - own
    variance = (
        others
        / (2 * np.pi)
        * (
            own * (np.pi / 2 + (others - 1) * np.pi / 6)
            + crossed * (np.arcsin((rho + 1) / 2) + (others - 1) * np.arcsin(rho / 2))
        )
    )
    return np.sqrt(np.where(variance > 0, variance, np.inf))


def published_p(weights: sparse.csr_array, f: Floats, rho: float, degrees: int) -> Floats:
    """Treats the weights as fixed, which is right for unit weights (CAMERA) and too liberal for fitted ones."""
    sd = spread(weights, rho)
    return np.where(np.isfinite(sd), stdtr(degrees, -(excess(weights, f) - 0.5) / sd), 1)


def calibrated_p(
    members: sparse.csr_array, weights: sparse.csr_array, curves: Floats, f: Floats, rho: float, degrees: int, seed: int
) -> Floats:
    """Weights favour genes with a high F. So U - E is measured against its mean and sd when gene labels are
    shuffled and the weights fitted again; the sd is then widened for correlation, as in the published test.
    """
    # Smooth curves have few directions; the rest cost time and move no weight.
    variances, directions = np.linalg.eigh(curves.T @ curves)
    count = max(
        int(np.searchsorted(variances[::-1].cumsum(), _KEPT_VARIANCE * variances.sum())) + 1, EIGENFUNCTIONS + 1
    )
    reduced = curves @ directions[:, -count:]

    def shuffled(index: int) -> Floats:
        order = np.random.default_rng([seed, index]).permutation(len(f))
        own = gene_weights(members, reduced[order])
        return excess(own, f[order]) / spread(own, 0)

    null = np.array(in_parallel("Calibrating", shuffled, range(SHUFFLES)))
    independent, correlated = spread(weights, 0), spread(weights, max(rho, 0))
    tested = np.isfinite(independent)
    # Two dozen shuffles give a rough variance, so it is shrunk halfway to that of all sets.
    variance = (null.var(axis=0, ddof=1) + null.var(axis=0, ddof=1).mean()) / 2 * (1 + 1 / SHUFFLES)
    widening = np.divide(correlated, independent, out=np.ones_like(correlated), where=tested)
    t = (excess(weights, f) / independent - null.mean(axis=0)) / (np.sqrt(np.maximum(variance, 1e-12)) * widening)
    return np.where(tested, stdtr(degrees, -t), 1)

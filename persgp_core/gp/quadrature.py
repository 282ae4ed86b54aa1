"""The nodes over which the hyperparameters are integrated.

With s = r n, the noise n integrates out. For N values y, each node (l, r) then has the log weight

    constant(N) + log w_l + log w_r + (log r)/2 - log|r K + I|/2 - (N/2) log Q + h_N(r Q),

where Q = 2 noise_scale + y'(r K + I)^-1 y, and h_N carries the signal prior (see `prior_tables`).
"""

import math
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from persgp_core.runtime.arrays import Floats, Ints
from persgp_core.settings import Priors

SIGNAL_DEGREES = 20  # of the half-t prior on sqrt(s)
# h_N is tabulated at log u = TABLE_START + i / TABLE_DENSITY; it is flat below and straight above.
TABLE_START = -10.0
TABLE_DENSITY = 16
TABLE_SIZE = 32 * TABLE_DENSITY


@dataclass(frozen=True)
class Nodes:
    lengths: Floats
    ratios: Floats
    log_weights: Floats  # (lengths, ratios): all that depends on neither the times nor the values


def nodes_for(priors: Priors, sample_count: int, span: float, coarse: bool = False) -> Nodes:
    """Gauss-Hermite nodes in l, and an even grid in log r. Both get finer as the posterior narrows.

    `coarse` is enough for predictions that are only averaged over features.
    """
    assert priors.length_scale is not None
    # The data inform the hyperparameters through about this many independent wiggles.
    wiggles = min(sample_count, 4 + 2 * span / priors.length_scale)
    length_count = 3 if coarse else 5 + 2 * (sample_count > 12) + 4 * (sample_count > 64)
    length_count = math.ceil(length_count * max(1, priors.length_spread / 0.082) ** 2)
    standard, weights = np.polynomial.hermite_e.hermegauss(length_count if priors.length_spread else 1)

    step = min(0.9, 2.6 / math.sqrt(wiggles), 0.9 * (16 / sample_count) ** 0.15)
    step *= 1.3 if coarse else 1
    typical_ratio = math.log(priors.signal_scale**2 / priors.noise_scale)
    lowest = min(-4.0, typical_ratio - 9) - math.log(sample_count)
    log_ratios = np.arange(lowest, max(typical_ratio, 3) + 4.5 + math.log(sample_count), step)
    ratio_weights = np.full(len(log_ratios), step)
    # Below the grid the integrand falls as sqrt(r): the first node takes that geometric tail.
    ratio_weights[0] /= -math.expm1(-step / 2)

    return Nodes(
        lengths=priors.length_scale * (1 + priors.length_spread * standard),
        ratios=np.exp(log_ratios),
        log_weights=np.log(weights / weights.sum())[:, None] + np.log(ratio_weights) + log_ratios / 2,
    )


@lru_cache(maxsize=8)
def shortest_length(priors: Priors) -> float:
    """Of the nodes, however many samples there are."""
    return max(float(np.abs(nodes_for(priors, 1000, 0).lengths).min()), 1e-300)


def log_constant(priors: Priors, counts: Ints) -> Floats:
    """log of pi^(-N/2) Gamma(N/2), times the priors' constants sqrt(noise_scale / pi) and t_20(0) / scale."""
    degrees = SIGNAL_DEGREES
    log_t_peak = math.lgamma((degrees + 1) / 2) - math.lgamma(degrees / 2) - math.log(degrees * math.pi) / 2
    shared = log_t_peak - math.log(priors.signal_scale) + math.log(priors.noise_scale / math.pi) / 2
    return np.array([shared + math.lgamma(count / 2) - count / 2 * math.log(math.pi) for count in counts])


@cache
def prior_tables(count: int) -> Floats:
    """Two functions of log u, for u = r Q / signal_scale^2 and g = Q / (2 n) ~ Gamma(count / 2):

    h(u) = log E[p], with p = (1 + u / (40 g))^-10.5, and E[n | node] / Q = E[p / (2 g)] / E[p].
    """
    shape, power = count / 2, (SIGNAL_DEGREES + 1) / 2
    lowest = math.log(shape) - 14 / (shape - 1) - 6 / math.sqrt(shape)
    highest = math.log(shape + power + 8 * math.sqrt(shape + power) + 10)
    log_g = np.arange(lowest, highest, 0.7 / math.sqrt(shape + power))
    g = np.exp(log_g)
    density = np.exp(shape * log_g - g - math.lgamma(shape))
    u = np.exp(TABLE_START + np.arange(TABLE_SIZE) / TABLE_DENSITY)
    prior = (1 + u[:, None] / (2 * SIGNAL_DEGREES * g)) ** -power
    mass = prior @ density
    return np.array([np.log(mass / density.sum()), prior @ (density / (2 * g)) / mass], dtype=np.float32)

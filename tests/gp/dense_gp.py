"""The GP's integrals by brute force over all three hyperparameters, sharing no code with the library."""

import numpy as np
from scipy import stats
from scipy.special import logsumexp


def dense_fit(times, y, priors, new_times=()):
    """log evidence, and the curve's mean and variance at `new_times`."""
    times, y = np.asarray(times, float)[~np.isnan(y)], y[~np.isnan(y)]
    centre, y = y.mean(), y - y.mean()
    steps = np.linspace(-4.8, 4.8, 25)
    lengths = priors.length_scale * (1 + priors.length_spread * steps)
    log_s, log_n = np.arange(-26, 8, 0.25)[:, None], np.arange(-16, 6, 0.08)[None, :]
    s, n = np.exp(log_s), np.exp(log_n)
    log_prior = stats.t.logpdf(np.sqrt(s), 20, scale=priors.signal_scale) + log_s / 2 + np.log(0.25 * 0.08)
    log_prior = log_prior + stats.invgamma.logpdf(n, 0.5, scale=priors.noise_scale) + log_n
    logs, means, variances = [], [], []
    for step, length in zip(steps, lengths, strict=True):
        values, vectors = np.linalg.eigh(np.exp(-(np.subtract.outer(times, times) ** 2) / (2 * length**2)))
        total = s[..., None] * values.clip(0) + n[..., None]
        z = vectors.T @ y
        likelihood = -0.5 * (np.log(2 * np.pi * total) + z**2 / total).sum(axis=-1)
        logs.append(likelihood + log_prior + stats.norm.logpdf(step) + np.log(0.4))
        cross = np.exp(-(np.subtract.outer(new_times, times) ** 2) / (2 * length**2)) @ vectors
        means.append(s[..., None] * ((z / total) @ cross.T))
        variances.append(s[..., None] - s[..., None] ** 2 * ((1 / total) @ (cross**2).T))
    evidence = logsumexp(logs)
    weights = np.exp(np.array(logs) - evidence)[..., None]
    mean = (weights * means).sum(axis=(0, 1, 2))
    return evidence, mean + centre, (weights * (variances + (means - mean) ** 2)).sum(axis=(0, 1, 2))

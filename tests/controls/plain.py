"""The test against controls with dense matrices and loops, written from docs/controls.md."""

from itertools import product

import numpy as np
from scipy.special import logsumexp

GRID = list(product([0, 0.3, 1, 3, 10, 40], [0, 0.3, 1.5, 6]))


class PlainModel:
    """`values` is (genes, samples); `subjects` and `times` are by sample; `reference` lists subjects."""

    def __init__(self, values, subjects, times, length, reference, residuals=None):
        self.subjects, self.reference = subjects, list(reference)
        self.k = np.exp(-(np.subtract.outer(times, times) ** 2) / (2 * length**2))
        eigenvalues, vectors = np.linalg.eigh(self.k)
        leading = eigenvalues > 0.03 * eigenvalues.max()
        self.phi = vectors[:, leading] * np.sqrt(eigenvalues[leading])
        self.residuals = self._residuals(values) if residuals is None else residuals
        usual = [self._sums(r, self.reference, 1, 0.3) for r in self.residuals]
        self.s0 = np.median([squares / count for _, squares, count in usual])
        likelihoods = np.array([[self._likelihood(r, self.reference, *at) for at in GRID] for r in self.residuals])
        self.log_weights = np.zeros(len(GRID))
        for _ in range(31):
            joint = likelihoods + self.log_weights
            self.log_posterior = joint - logsumexp(joint, axis=1, keepdims=True)
            self.used_weights, self.log_weights = self.log_weights, np.log(np.exp(self.log_posterior).mean(0) + 1e-4)

    def _residuals(self, values):
        inside = np.isin(self.subjects, self.reference)
        centred = values - values[:, inside].mean(axis=1, keepdims=True)
        same = np.equal.outer(self.subjects, self.subjects)
        c = np.eye(len(same)) + same * (2 + self.k / 2) + 3 * self.k + 100
        residuals = np.empty_like(values)
        for subject in np.unique(self.subjects):
            own, others = self.subjects == subject, inside & (self.subjects != subject)
            prediction = c[np.ix_(own, others)] @ np.linalg.solve(c[np.ix_(others, others)], centred[:, others].T)
            residuals[:, own] = centred[:, own] - prediction.T
        return residuals

    def _block(self, r, subject, a, b):
        own = (self.subjects == subject) & ~np.isnan(r)
        return own, np.eye(own.sum()) + a + b * self.k[np.ix_(own, own)]

    def _sums(self, r, people, a, b, disturbed=None, d=0):
        log_determinant = squares = count = 0
        for subject in people:
            own, v = self._block(r, subject, a, b + (d if subject == disturbed else 0))
            log_determinant += np.linalg.slogdet(v)[1]
            squares += r[own] @ np.linalg.solve(v, r[own])
            count += own.sum()
        return log_determinant, squares, count

    def _likelihood(self, *arguments):
        log_determinant, squares, count = self._sums(*arguments)
        return -log_determinant / 2 - (4 + count) / 2 * np.log(4 * self.s0 + squares)

    def own(self, gene, subject):
        r, people = self.residuals[gene], {*self.reference, subject}
        usual = [self._likelihood(r, people, a, b) for a, b in GRID]
        disturbed = [
            [self._likelihood(r, people, a, b, subject, d) for d in (2 * (1 + b), 8 * (1 + b), 16 * (1 + a + b))]
            for a, b in GRID
        ]
        return logsumexp(disturbed + self.used_weights[:, None]) - np.log(3) - logsumexp(usual + self.used_weights)

    def shared(self, gene, labellings):
        r, x, terms = self.residuals[gene], labellings - labellings[0].mean(), []
        for (a, b), log_posterior in zip(GRID, self.log_posterior[gene], strict=True):
            blocks = [self._block(r, subject, a, b) for subject in self.reference]
            j = np.mean(x**2) * sum(self.phi[own].T @ np.linalg.solve(v, self.phi[own]) for own, v in blocks)
            u = x @ np.array([self.phi[own].T @ np.linalg.solve(v, r[own]) for own, v in blocks])
            _, squares, count = self._sums(r, self.reference, a, b)
            tau, identity = 4 * (1 + b), np.eye(len(j))
            explained = (u @ np.linalg.inv(j + identity / tau) * u).sum(axis=1) / (4 * self.s0 + squares)
            bracket = np.maximum(1 - explained, 0.001)
            terms.append(
                log_posterior - np.linalg.slogdet(identity + tau * j)[1] / 2 - (4 + count) / 2 * np.log(bracket)
            )
        return logsumexp(terms, axis=0)


def pooled_p(statistics):
    return np.array([[(statistics >= value - 1e-6).mean() for value in row] for row in statistics])


def panel_test(values, subjects, times, length, sets, labellings, threshold=4):
    """(patterns, sets, labellings): the pooled p of a panel, which has no strata, requirements or damped view."""
    people = range(labellings.shape[1])
    model = PlainModel(values, subjects, times, length, people)

    def sums(by_gene):
        return np.array([by_gene[genes].sum(axis=0) / np.sqrt(len(genes)) for genes in sets])

    def weights(log_bf):
        return np.log(1 + np.log(1 + np.exp(np.array(log_bf) - threshold)))

    scores = sums(weights([[model.own(gene, subject) for subject in people] for gene in range(len(values))]))
    typical, t = np.median(scores.var(axis=1, ddof=1)), []
    for labels in labellings:
        cases, controls = scores[:, labels], scores[:, ~labels]
        within = cases.var(axis=1) * labels.sum() + controls.var(axis=1) * (~labels).sum()
        t.append((cases.mean(axis=1) - controls.mean(axis=1)) / np.sqrt((within + 6 * typical) / (len(labels) + 4)))
    same = sums(weights([model.shared(gene, labellings) for gene in range(len(values))]))
    activities = sums(model.residuals / np.sqrt((model.residuals**2).mean(axis=1, keepdims=True)))
    of_sets = PlainModel(activities, subjects, times, length, people)
    whole = np.array([of_sets.shared(row, labellings) for row in range(len(sets))])
    return np.array([pooled_p(statistics) for statistics in (np.transpose(t), same, whole)])

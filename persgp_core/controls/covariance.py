"""What the likelihood needs of V = I + a 11' + c K_i, for many (a, c) and any pattern of missing values.

A *cell* is a subject with one pattern of observed visits. Its F_i' F_i = E diag(lam) E' is decomposed once. With
T = E' F_i', Woodbury's and Sherman and Morrison's identities give

    W = (I + c K_i)^-1 = I - T' diag(c / (1 + c lam)) T,    V^-1 = W - h (W1)(W1)',    h = a / (1 + a 1'W1).

Axes are P cells, V visits, R rank, C choices of (a, c), and r columns of Phi.
"""

from dataclasses import dataclass

import numpy as np

from persgp_core.controls.visits import Visits
from persgp_core.runtime.arrays import Floats, Ints, missing_patterns
from persgp_core.runtime.kernels import compiled


@dataclass(frozen=True)
class Covariances:
    rotation: Floats  # (P, R, V): T
    gain: Floats  # (P, R, C): c / (1 + c lam)
    level: Floats  # (P, V, C): root(h) W1
    log_determinant: Floats  # (P, C)
    shapes: Floats  # (P, V, r): Phi at the observed visits

    @classmethod
    def of(cls, visits: Visits, subjects: Ints, observed: Floats, a: Floats, c: Floats) -> "Covariances":
        """For the cells of these `subjects`, whose `observed` (P, V) holds 1 or 0."""
        factor = visits.own_factor[subjects] * observed[..., None]
        eigenvalues, vectors = np.linalg.eigh(factor.mT @ factor)
        rotation = np.ascontiguousarray((factor @ vectors).mT)
        growth = 1 + np.maximum(eigenvalues, 0)[..., None] * c
        gain = c / growth
        w_one = observed[..., None] - rotation.mT @ (gain * rotation.sum(axis=2, keepdims=True))
        lift = 1 + a * w_one.sum(axis=1)
        log_determinant = np.log(growth).sum(axis=1) + np.log(lift)
        shapes = visits.shapes[subjects] * observed[..., None]
        return cls(rotation, gain, w_one * np.sqrt(a / lift)[:, None], log_determinant, shapes)

    def squares(self, cells: Ints, residuals: Floats) -> Floats:
        """(G, n, C): r' V^-1 r."""
        return _squares(self.rotation, self.gain, self.level, cells, residuals)

    def solved_shapes(self) -> Floats:
        """(P, C, r, V): Phi' V^-1."""
        shapes, level = self.shapes.mT[:, None], self.level.mT[:, :, None]
        smooth = (shapes @ self.rotation.mT[:, None] * self.gain.mT[:, :, None]) @ self.rotation[:, None]
        solved: Floats = shapes - smooth - (shapes @ level.mT) * level
        return solved


def cells_of(residuals: Floats) -> tuple[Ints, Floats, Ints]:
    """Each distinct cell's subject and observed visits, and the cell of each gene and subject (G, n)."""
    genes, subjects, visits = residuals.shape
    observed = ~np.isnan(residuals)
    if (observed == observed[0]).all():
        return np.arange(subjects), observed[0].astype(float), np.tile(np.arange(subjects), (genes, 1))
    patterns, pattern_of = missing_patterns(observed.reshape(-1, visits).T)
    codes = pattern_of.reshape(genes, subjects) * subjects + np.arange(subjects)
    distinct, cells = np.unique(codes, return_inverse=True)
    return distinct % subjects, patterns[distinct // subjects].astype(float), cells


@compiled
def _squares(rotation: Floats, gain: Floats, level: Floats, cells: Ints, residuals: Floats) -> Floats:
    genes, subjects, visits = residuals.shape
    choices = gain.shape[2]
    squares = np.empty((genes, subjects, choices))
    r, along_level = np.empty(visits), np.empty(choices)
    for gene in range(genes):
        for subject in range(subjects):
            cell, square, total = cells[gene, subject], squares[gene, subject], 0.0
            along_level[:] = 0
            for visit in range(visits):
                value = residuals[gene, subject, visit]
                r[visit] = value = 0.0 if np.isnan(value) else value
                total += value * value
                for choice in range(choices):
                    along_level[choice] += level[cell, visit, choice] * value
            for choice in range(choices):
                square[choice] = total - along_level[choice] ** 2
            for component in range(rotation.shape[1]):
                rotated = 0.0
                for visit in range(visits):
                    rotated += rotation[cell, component, visit] * r[visit]
                for choice in range(choices):
                    square[choice] -= gain[cell, component, choice] * rotated * rotated
    return squares

"""Smooth curves in orthonormal coordinates, in which integrals of products are dot products."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from persgp_core.runtime.arrays import Floats

if TYPE_CHECKING:
    from scipy.interpolate import BSpline

ROUGHNESS_PENALTY = 10**-3.5
EIGENFUNCTIONS = 3


@dataclass(frozen=True)
class Smoother:
    """Cubic B-splines with a knot at every time; each curve minimises squared error + penalty x integral of x''^2."""

    splines: "BSpline"
    to_coordinates: Floats  # (times, dimensions)
    to_coefficients: Floats  # J^(-1/2), where J holds the integrals of the splines' products

    @classmethod
    def at(cls, times: Floats) -> "Smoother":
        from scipy.interpolate import BSpline  # slow to import, and only FUNNEL needs it

        splines = BSpline(np.concatenate([[0.0] * 3, times, [1.0] * 3]), np.eye(len(times) + 2), 3)
        # Four Gauss points in each interval integrate these polynomials exactly.
        nodes, weights = np.polynomial.legendre.leggauss(4)
        half = np.diff(times)[:, None] / 2
        points, weights = (times[:-1, None] + half * (nodes + 1)).ravel(), (half * weights).ravel()
        gram, roughness = ((splines(points, order).T * weights) @ splines(points, order) for order in (0, 2))
        design = splines(times)
        values, vectors = np.linalg.eigh(gram)
        coefficients = np.linalg.solve(design.T @ design + ROUGHNESS_PENALTY * roughness, design.T)
        return cls(splines, coefficients.T @ (vectors * values**0.5) @ vectors.T, (vectors * values**-0.5) @ vectors.T)

    def evaluate(self, coordinates: Floats, times: Floats) -> Floats:
        """(curves, times)."""
        return np.asarray(coordinates @ self.to_coefficients @ self.splines(times).T)


def eigenfunctions(members: sparse.csr_array, curves: Floats) -> Floats:
    """(sets, 3, dimensions): each set's leading eigenfunctions of the uncentred kernel, zero where it has fewer."""
    products = (curves[:, :, None] * curves[:, None, :]).reshape(len(curves), -1)
    values, vectors = np.linalg.eigh((members @ products).reshape(-1, curves.shape[1], curves.shape[1]))
    leading = vectors * (values > 1e-12 * values[:, -1:])[:, None, :]
    return np.ascontiguousarray(leading[:, :, : -EIGENFUNCTIONS - 1 : -1].mT)

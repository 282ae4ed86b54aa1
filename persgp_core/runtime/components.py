"""The leading principal components of a matrix that may be large both ways."""

import numpy as np

from persgp_core.runtime.arrays import Floats

_EXACT_UP_TO = 500  # rows
_SPARE_DIRECTIONS = 20
_POWER_ROUNDS = 2


def leading_components(matrix: Floats, count: int) -> tuple[Floats, Floats]:
    """The largest eigenvalues of M M', in falling order, and their vectors as columns.

    With many rows they are sought within (M M')^2 times random directions (Halko, Martinsson and Tropp 2011).
    """
    space, reduced = np.eye(min(len(matrix), _EXACT_UP_TO), dtype=matrix.dtype), matrix
    if len(matrix) > _EXACT_UP_TO:
        space = np.random.default_rng(0).standard_normal((len(matrix), count + _SPARE_DIRECTIONS)).astype(matrix.dtype)
        for _ in range(_POWER_ROUNDS):
            space = np.linalg.qr(matrix @ (space.T @ matrix).T).Q
        reduced = space.T @ matrix
    values, vectors = np.linalg.eigh((reduced @ reduced.T).astype(float))
    return values[::-1][:count], space @ vectors[:, ::-1][:, :count].astype(matrix.dtype)

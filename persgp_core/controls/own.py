"""The own Bayes factor: this person is disturbed, against being like the rest."""

import numpy as np

from persgp_core.controls.covariance import Covariances, cells_of
from persgp_core.controls.variation import DRIFT, LABEL, LEVEL, PRIOR_SAMPLES, Variation
from persgp_core.runtime.arrays import Bools, Floats, log_sum_exp
from persgp_core.runtime.work import in_parallel

# V_i gains d K_i. The first row is "like the rest"; the others are equally likely.
_DISTURBANCES = np.array([0 * DRIFT, 2 * (1 + DRIFT), 8 * (1 + DRIFT), 16 * (1 + LEVEL + DRIFT)])


def own_log_bf(variation: Variation, scored: Bools) -> Floats:
    """(genes, `scored` subjects), in natural logs; NaN where the subject or the reference lacks the gene.

    Both sides are the likelihood summed over the grid with the subject included, so one outside the reference
    adds its samples to N and Q.
    """
    visits, outside = variation.visits.of_subjects(scored), ~variation.reference[scored]
    a, c = np.tile(LEVEL, len(_DISTURBANCES)), (DRIFT + _DISTURBANCES).ravel()

    def score(part: slice) -> Floats:
        residuals = np.ascontiguousarray(variation.residuals[part][:, scored])
        subjects, observed, cells = cells_of(residuals)
        covariances, counts = Covariances.of(visits, subjects, observed, a, c), observed.sum(axis=1)[cells]
        shape = (*cells.shape, *_DISTURBANCES.shape)
        squares = covariances.squares(cells, residuals).astype(np.float32).reshape(shape)
        log_determinants = covariances.log_determinant.astype(np.float32)[cells].reshape(shape)
        # What the subject changes in the reference's sums. If it is inside, they hold its usual terms already.
        for change in (squares, log_determinants):
            change -= change[:, :, :1] * ~outside[:, None, None]
        q, added = variation.squares[part][:, None], (counts * outside)[..., None]
        power = (PRIOR_SAMPLES + variation.counts[part][:, None, None] + added) / 2
        start = variation.log_posterior[part][:, None] - added / 2 * np.log(q)
        terms = np.log1p(squares / q[:, :, None].astype(np.float32)) * -power[..., None].astype(np.float32)
        terms += start[:, :, None].astype(np.float32) - log_determinants / 2
        usual, disturbed = terms[:, :, 0], terms[:, :, 1:].reshape(*cells.shape, -1)
        log_bf = log_sum_exp(disturbed, 2) - np.log(len(_DISTURBANCES) - 1) - log_sum_exp(usual, 2)
        return np.where(counts > 0, log_bf, np.nan).astype(np.float32)

    return np.concatenate(in_parallel(LABEL, score, variation.gene_blocks()))

"""The course that people share, and each person's residual from it.

The model is C = I + [same subject](2 + K/2) + 3K + 100. Its last two terms are U U' with U = [root(3) F, 10], so
the trend is U c with a few coefficients c, and the rest is a block D_i per subject:

    c = (I + sum_j U_j' D_j^-1 U_j)^-1 sum_j U_j' D_j^-1 y_j,    over the subjects j that it is learnt from.
"""

import numpy as np

from persgp_core.controls.covariance import STRIP, ZERO, strips
from persgp_core.controls.visits import Visits
from persgp_core.runtime.arrays import Bools, Floats, Ints
from persgp_core.runtime.kernels import compiled, read_only

_FILLING_ROUNDS = 3


class Trend:
    """Learnt from the subjects of a reference."""

    def __init__(self, visits: Visits, reference: Bools) -> None:
        self._starts, self._reference = read_only(visits.starts), visits.by_sample(reference)
        basis = np.column_stack([np.sqrt(3) * visits.factor, np.full(len(visits.factor), 10)])
        evidence = visits.personal_solve(2, 0.5, basis) * self._reference[:, None]
        # Coefficients are changed so that their precision is I, which single precision can bear.
        identity = np.eye(basis.shape[1])
        whitening = np.linalg.inv(np.linalg.cholesky(identity + basis.T @ evidence)).T
        basis, evidence, from_others = basis @ whitening, evidence @ whitening, np.empty_like(basis)
        for own in visits.by_visit_count():
            from_others[own] = np.linalg.solve(identity - basis[own].mT @ evidence[own], basis[own].mT).mT
        self._basis, self._evidence, self._from_others = (
            np.ascontiguousarray(part, dtype=np.float32) for part in (basis, evidence, from_others)
        )

    def course(self, values: Floats, at: Ints | slice = slice(None), genes: slice = slice(None)) -> Floats:
        """What the whole reference predicts at the times of the samples `at`."""
        centre, coefficients = self._fit(values, genes, values[:0].copy())
        course: Floats = centre + self._basis[at] @ coefficients
        return course

    def fill_residuals(self, values: Floats, genes: slice, residuals: Floats) -> None:
        """Each subject's values less their prediction from the other reference subjects; NaN stays NaN."""
        self._fit(values, genes, residuals)

    def _fit(self, values: Floats, genes: slice, residuals: Floats) -> tuple[Floats, Floats]:
        first, last, _ = genes.indices(values.shape[1])
        tables = self._starts, self._reference, self._basis, self._evidence, self._from_others
        return _fit(*tables, values, first, last, residuals)


@compiled
def _fit(
    starts: Ints,
    reference: Bools,
    basis: Floats,
    evidence: Floats,
    from_others: Floats,
    values: Floats,
    first: int,
    last: int,
    residuals: Floats,
) -> tuple[Floats, Floats]:
    """The reference's mean and the coefficients c of the genes `first` to `last`. Fills any `residuals`."""
    samples, rank = basis.shape
    centres, all_coefficients = np.empty(last - first, np.float32), np.empty((rank, last - first), np.float32)
    centred, coefficients, others, predicted = strips(samples), strips(rank), strips(rank), strips(1)[0]
    for gene in range(first, last, STRIP):
        width = min(STRIP, last - gene)
        centre = centres[gene - first : gene - first + width]
        has_gaps = _centre(values, gene, reference, centre, centred)
        for filling in range(1 + _FILLING_ROUNDS * has_gaps.any()):
            for sample in range(samples if filling else 0):
                if has_gaps[sample]:
                    _predict(basis, sample, coefficients, predicted)
                    for i in range(width):
                        if np.isnan(values[sample, np.uint64(gene + i)]):
                            centred[sample, i] = predicted[i]
            coefficients[:] = 0
            _add_evidence(evidence, reference, 0, samples, np.float32(1), centred, coefficients)
        for component in range(rank):
            for i in range(width):
                all_coefficients[component, gene - first + i] = coefficients[component, i]
        for subject in range(len(starts) - 1 if len(residuals) else 0):
            for component in range(rank):
                for i in range(STRIP):
                    others[component, i] = coefficients[component, i]
            _add_evidence(evidence, reference, starts[subject], starts[subject + 1], np.float32(-1), centred, others)
            for sample in range(starts[subject], starts[subject + 1]):
                _predict(from_others, sample, others, predicted)
                for i in range(width):
                    at = np.uint64(gene + i)
                    residuals[sample, at] = values[sample, at] - centre[i] - predicted[i]
    return centres, all_coefficients


@compiled
def _centre(values: Floats, gene: int, reference: Bools, centre: Floats, centred: Floats) -> Bools:
    """Fill in the reference's mean, and its values less that, with 0 for gaps. Returns which samples have gaps."""
    totals, counts, has_gaps = np.zeros(len(centre)), np.zeros(len(centre)), np.zeros(len(values), np.bool_)
    for sample in range(len(values)):
        gaps = 0
        for i in range(len(centre) if reference[sample] else 0):
            value = values[sample, np.uint64(gene + i)]
            totals[i] += ZERO if np.isnan(value) else value
            counts[i] += 0.0 if np.isnan(value) else 1.0
            gaps += np.isnan(value)
            centred[sample, i] = value
        has_gaps[sample] = gaps > 0
    for i in range(len(centre)):
        centre[i] = totals[i] / counts[i]
    for sample in range(len(values)):
        for i in range(len(centre) if reference[sample] else 0):
            centred[sample, i] = ZERO if np.isnan(centred[sample, i]) else centred[sample, i] - centre[i]
    return has_gaps


@compiled
def _add_evidence(
    evidence: Floats, reference: Bools, start: int, stop: int, sign: np.float32, centred: Floats, totals: Floats
) -> None:
    for sample in range(start, stop):
        for component in range(len(totals) if reference[sample] else 0):
            weight = sign * evidence[sample, component]
            for i in range(STRIP):
                totals[component, i] += weight * centred[sample, i]


@compiled
def _predict(basis: Floats, sample: int, coefficients: Floats, predicted: Floats) -> None:
    for i in range(STRIP):
        predicted[i] = 0
    for component in range(len(coefficients)):
        weight = basis[sample, component]
        for i in range(STRIP):
            predicted[i] += weight * coefficients[component, i]

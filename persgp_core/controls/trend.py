"""The course that people share, and each person's residual from it.

The model is C = I + [same subject](2 + K/2) + 3K + 100. Its last two terms are U U' with U = [root(3) F, 10], so
the trend is U c with a few coefficients c, and the rest is a block D_i per subject:

    c = (I + sum_j U_j' D_j^-1 U_j)^-1 sum_j U_j' D_j^-1 y_j,    over the subjects j that it is learnt from.
"""

import numpy as np

from persgp_core.controls.visits import Visits
from persgp_core.runtime.arrays import Bools, Floats, observed_mean

_FILLING_ROUNDS = 3


class Trend:
    """Learnt from the subjects of a reference. Values are (genes, subjects, visits)."""

    def __init__(self, visits: Visits, reference: Bools) -> None:
        self._reference, self._present = reference, visits.present
        level = visits.present[..., None].astype(float)
        self._basis = np.concatenate([np.sqrt(3) * visits.factor, 10 * level], axis=2)
        personal = np.eye(level.shape[1]) + 2 * level @ level.mT + visits.own_factor @ visits.own_factor.mT / 2
        self._evidence = np.linalg.solve(personal, self._basis) * reference[:, None, None]
        own_precision = self._basis.mT @ self._evidence
        precision = np.eye(self._basis.shape[2]) + own_precision.sum(axis=0)
        self._from_all = np.linalg.solve(precision, self._basis.mT)
        self._from_others = np.linalg.solve(precision - own_precision, self._basis.mT)

    def course(self, values: Floats) -> Floats:
        """What the whole reference predicts at each sample's time."""
        centre, centred = self._centred(values)
        return centre + self._predicted(centred)

    def residuals(self, values: Floats) -> Floats:
        """Each subject's values less their prediction from the other reference subjects; NaN stays NaN."""
        centre, centred = self._centred(values)
        own = centred.transpose(1, 0, 2) @ self._evidence
        return np.asarray(values - centre - ((own.sum(axis=0) - own) @ self._from_others).transpose(1, 0, 2))

    def _centred(self, values: Floats) -> tuple[Floats, Floats]:
        """The reference's mean, and the values less it, with the trend standing in for the missing ones."""
        centre = observed_mean(values[:, self._present & self._reference[:, None]], axis=1)[:, None, None]
        centred = values - centre
        missing = np.isnan(centred)
        centred[missing] = 0
        if (missing & self._present).any():
            for _ in range(_FILLING_ROUNDS):
                centred = np.where(missing, self._predicted(centred), centred)
        return centre, centred

    def _predicted(self, centred: Floats) -> Floats:
        predicted: Floats = np.tensordot(np.tensordot(centred, self._evidence, 2), self._from_all, (1, 1))
        return predicted

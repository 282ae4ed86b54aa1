"""Describing a mixed model, and fitting it to many features or sets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import comb, sqrt

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import chdtrc

from persgp_core.methods.mixed.likelihood import deviances
from persgp_core.methods.mixed.optimiser import Optimiser
from persgp_core.methods.mixed.statistics import FIXED, Layout, reduce_data
from persgp_core.runtime.arrays import Bools, Floats, Ints
from persgp_core.runtime.work import in_parallel

_PROBLEMS_AT_ONCE = 4096
_VALUES_AT_ONCE = 8_000_000  # of the statistics, if each unit has its own gaps


@dataclass(frozen=True)
class Fits:
    deviance: Floats  # -2 log likelihood
    converged: Bools
    x: pd.DataFrame  # problems x parameters, on the optimiser's scale
    effects: Floats  # (problems, shared random then fixed columns, then the values' centre)


@dataclass(frozen=True, eq=False)
class MixedModel:
    """Every matrix has a row per sample. Each named block of random columns has one variance.

    The fixed effects, shared or the unit's, must be able to absorb a constant.
    """

    fixed: Floats
    shared: Mapping[str, Floats] = field(default_factory=dict)
    unit: Mapping[str, Floats] = field(default_factory=dict)
    correlated: Floats | None = None  # unit effects with an unstructured covariance
    unit_fixed: Floats | None = None
    segments: Ints | None = None  # where each unit's samples start, and their end; by default a row is one unit
    reml: bool = False

    @cached_property
    def shared_design(self) -> Floats:
        return np.column_stack([*self.shared.values(), self.fixed])

    @cached_property
    def unit_design(self) -> Floats:
        blocks_in_order = [self.fixed[:, :0], *self.unit.values(), self.correlated, self.unit_fixed]
        return np.column_stack([block for block in blocks_in_order if block is not None])

    @cached_property
    def _parameters(self) -> tuple["pd.Series[float]", Bools, Layout]:
        """Each parameter's scale, the sd at which its effects begin to show; and whether it is an sd.

        A parameter is scale sinh(x): zero is then an ordinary point, and large values are near a log.
        """
        segments = np.array([0, len(self.fixed)]) if self.segments is None else self.segments
        scales: dict[str, float] = {}
        loadings: list[tuple[int, int, int]] = []

        def unit_scale(columns: Floats) -> float:
            return 1 / sqrt(np.mean(np.sum(columns**2, axis=0)) / (len(segments) - 1) or 1)

        for name, columns in self.unit.items():
            loadings += [(len(loadings) + at, len(loadings) + at, len(scales)) for at in range(columns.shape[1])]
            scales[name] = unit_scale(columns)
        first, off_diagonal = len(loadings), []
        if self.correlated is not None:
            for row, column in np.transpose(np.tril_indices(self.correlated.shape[1])).tolist():
                loadings.append((first + row, first + column, len(scales)))
                if row != column:
                    off_diagonal.append(len(scales))
                scales[f"L{row},{column}"] = unit_scale(self.correlated[:, [row]])
        random = first + (0 if self.correlated is None else self.correlated.shape[1])
        loadings += [(at, at, FIXED) for at in range(random, self.unit_design.shape[1])]
        shared = []
        for name, columns in self.shared.items():
            shared += [len(scales)] * columns.shape[1]
            beyond_fixed = columns - self.fixed @ np.linalg.lstsq(self.fixed, columns)[0]
            scales[name] = 1 / max(
                float(np.linalg.norm(beyond_fixed, 2)), 1e-6 * float(np.linalg.norm(columns)), 1e-100
            )

        return (
            pd.Series(scales, dtype=float),
            ~np.isin(np.arange(len(scales)), off_diagonal),
            Layout(
                design=np.ascontiguousarray(np.column_stack([self.unit_design, self.shared_design]), dtype=float),
                segments=segments.astype(np.int64),
                unit_columns=self.unit_design.shape[1],
                random_unit_columns=random,
                loadings=np.array(loadings, dtype=np.int64).reshape(-1, 3),
                shared_parameters=np.array(shared + [FIXED] * self.fixed.shape[1], dtype=np.int64),
                reml=self.reml,
            ),
        )

    def fit(
        self, values: Floats, sets: sparse.csr_array | None = None, within: Sequence[tuple["MixedModel", Fits]] = ()
    ) -> Fits:
        """Each row of `values` (rows, samples) alone, or each of `sets` of rows together.

        A fit starts from the best of the models nested `within` this one, so it is never worse than they are.
        """
        scales, is_sd, layout = self._parameters
        sets = sparse.eye_array(len(values), format="csr") if sets is None else sets
        x, fresh = np.zeros((sets.shape[0], len(scales))), is_sd.copy()
        for index, (model, fits) in enumerate(within):
            theta = (fits.x.apply(np.sinh) * model._parameters[0]).reindex(columns=scales.index, fill_value=0.0)
            best = np.argmin([other.deviance for _, other in within], axis=0) == index
            x[best] = np.arcsinh(theta.to_numpy(float) / scales.to_numpy())[best]
        if within:
            fresh &= ~np.all([scales.index.isin(fits.x.columns) for _, fits in within], axis=0)
        deviance, converged = np.empty(len(x)), np.empty(len(x), bool)
        effects, is_shared = np.empty((len(x), self.shared_design.shape[1] + 1)), scales.index.isin(list(self.shared))

        def fit_part(part: Ints) -> None:
            data, shared = reduce_data(layout, values, sets[part]), np.empty((len(part), effects.shape[1] - 1))

            def deviance_at(problems: Ints, x: Floats) -> Floats:
                return deviances(layout, data, problems, self._theta(x), shared[:0])[0]

            x[part], settled = Optimiser(deviance_at, is_sd, is_shared).minimum(x[part], fresh)
            deviance[part], left = deviances(layout, data, np.arange(len(part)), self._theta(x[part]), shared)
            converged[part], effects[part] = settled & (left > 1e-11), np.column_stack([shared, data.centres])

        in_parallel("Fitting mixed models", fit_part, self._parts(np.diff(sets.indptr), np.isnan(values).any()))
        return Fits(deviance, converged, pd.DataFrame(x, columns=scales.index), effects)

    def _theta(self, x: Floats) -> Floats:
        """With a last 1, at the index FIXED."""
        theta = np.ones((*x.shape[:-1], x.shape[-1] + 1))
        np.multiply(np.sinh(x), self._parameters[0].to_numpy(), out=theta[..., :-1])
        return theta

    def _parts(self, rows: Ints, has_gaps: np.bool_) -> list[Ints]:
        """Problems of like size, as many at once as their statistics allow."""
        layout, order = self._parameters[2], np.argsort(rows, kind="stable")
        units, width = len(layout.segments) - 1, layout.design.shape[1]
        by_class = units * layout.unit_columns * (layout.unit_columns + has_gaps * width)
        sizes = rows * len(layout.design) + (rows if has_gaps else 1) * by_class + has_gaps * width**2
        shares = np.maximum(sizes[order] / _VALUES_AT_ONCE, 1 / _PROBLEMS_AT_ONCE).cumsum()
        count = max(np.ceil(shares[-1]), min(4, len(rows) // 128))
        parts = np.minimum(shares * count // shares[-1], count - 1)
        return np.split(order, np.flatnonzero(np.diff(parts)) + 1)

    def unit_effects(self, values: Floats, x: Floats, effects: Floats) -> Floats:
        """(rows, unit columns), for one fitted set whose rows are its units: a = L (L'Z'ZL + I)^-1 L'Z'(y - Wc)."""
        layout, size = self._parameters[2], self.unit_design.shape[1]
        loadings = np.zeros((size, size))
        loadings[layout.loadings[:, 0], layout.loadings[:, 1]] = self._theta(x)[layout.loadings[:, 2]]
        scaled, residuals = self.unit_design @ loadings, values - effects[-1] - self.shared_design @ effects[:-1]
        penalty, observed = np.diag(np.arange(size) < layout.random_unit_columns), ~np.isnan(values)
        right = np.nan_to_num(residuals) @ scaled
        if observed.all():
            return np.asarray(np.linalg.solve(scaled.T @ scaled + penalty, right.T).T @ loadings.T)
        return np.asarray(
            np.linalg.solve((scaled.T * observed[:, None]) @ scaled + penalty, right[..., None])[..., 0] @ loadings.T
        )


def mixture_p(ratio: Floats, fixed: int, variances: int) -> Floats:
    """P(LR > ratio) when `fixed` effects and independent `variances` are tested:

    sum over j of C(r, j) 2^-r P(chi-square(q + j) > ratio).
    """
    tails = [chdtrc(fixed + j, ratio) if fixed + j else ratio <= 0 for j in range(variances + 1)]
    return np.asarray(sum(comb(variances, j) * tail for j, tail in enumerate(tails)) / 2**variances)

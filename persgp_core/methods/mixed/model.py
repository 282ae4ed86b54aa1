"""Describing a mixed model, and fitting it to many features or sets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import comb, sqrt

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import chdtrc

from persgp_core.methods.mixed.likelihood import FIXED, Layout
from persgp_core.methods.mixed.optimiser import fit_problems
from persgp_core.runtime.arrays import Bools, Floats, Ints, blocks
from persgp_core.runtime.work import in_parallel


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
    def _parameters(self) -> tuple[dict[str, float], Layout]:
        """Each parameter's scale: the sd at which its effects begin to show."""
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

        design = np.ascontiguousarray(np.column_stack([self.unit_design, self.shared_design]), dtype=float)
        _, kind = np.unique(design, axis=0, return_inverse=True)
        return scales, Layout(
            design=design,
            # Whole numbers, so that their sums are exact.
            fingerprints=np.random.default_rng(0).integers(1, 2**40, len(design)).astype(float)[kind.ravel()],
            segments=segments.astype(np.int64),
            unit_columns=self.unit_design.shape[1],
            random_unit_columns=random,
            loadings=np.array(loadings, dtype=np.int64).reshape(-1, 3),
            shared_parameters=np.array(shared + [FIXED] * self.fixed.shape[1], dtype=np.int64),
            scales=np.array(list(scales.values()), dtype=float),
            is_sd=~np.isin(np.arange(len(scales)), off_diagonal),
            reml=self.reml,
        )

    def fit(
        self, values: Floats, sets: sparse.csr_array | None = None, within: Sequence[tuple["MixedModel", Fits]] = ()
    ) -> Fits:
        """Each row of `values` (rows, samples) alone, or each of `sets` of rows together.

        A fit starts from the best of the models nested `within` this one, so it is never worse than they are.
        """
        scales, layout = self._parameters
        sets = sparse.eye_array(len(values), format="csr") if sets is None else sets
        values, starts, rows = np.ascontiguousarray(values), sets.indptr.astype(np.int64), sets.indices.astype(np.int64)
        count, names = sets.shape[0], list(scales)
        x, fresh = np.zeros((count, len(names))), layout.is_sd.copy()
        for index, (model, fits) in enumerate(within):
            theta = fits.x.apply(np.sinh) * pd.Series(model._parameters[0])
            best = np.argmin([other.deviance for _, other in within], axis=0) == index
            x[best] = np.arcsinh(theta.reindex(columns=names, fill_value=0.0).to_numpy(float) / layout.scales)[best]
        if within:
            fresh &= ~np.all([np.isin(names, fits.x.columns) for _, fits in within], axis=0)
        deviance, converged, effects = (
            np.empty(count),
            np.empty(count, bool),
            np.empty((count, self.shared_design.shape[1] + 1)),
        )

        def fit_part(part: slice) -> None:
            fit_problems(
                layout,
                values,
                starts[part.start : part.stop + 1],
                rows,
                fresh,
                x[part],
                deviance[part],
                converged[part],
                effects[part],
            )

        in_parallel("Fitting mixed models", fit_part, blocks(count, 256 if len(rows) == count else 8))
        return Fits(deviance, converged, pd.DataFrame(x, columns=names), effects)

    def unit_effects(self, values: Floats, x: Floats, effects: Floats) -> Floats:
        """(rows, unit columns), for one fitted set whose rows are its units: a = L (L'Z'ZL + I)^-1 L'Z'(y - Wc)."""
        layout, size = self._parameters[1], self.unit_design.shape[1]
        loadings = np.zeros((size, size))
        loadings[layout.loadings[:, 0], layout.loadings[:, 1]] = np.append(layout.scales * np.sinh(x), 1)[
            layout.loadings[:, 2]
        ]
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

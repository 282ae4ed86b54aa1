"""A two-level mixed model's layout, and the small sufficient statistics of many problems under it.

    y_u = Z a_u + W c + e,    a_u = L v_u,    v_u, c / theta and e ~ N(0, sigma^2 I)

Each unit u (a subject in LMMS, a gene in TcGSA) has its own q effects a_u; the p effects c are shared. Either kind
may end in fixed effects. A problem's units that were observed alike form a class, which is eliminated in one go.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from persgp_core.runtime.arrays import Floats, Ints
from persgp_core.runtime.kernels import compiled

FIXED = -1  # in place of a parameter's index


class Layout(NamedTuple):
    design: Floats  # (samples, unit columns then shared columns); in each, the random ones come first
    segments: Ints  # a row of values is cut into units at these samples
    unit_columns: int
    random_unit_columns: int
    loadings: Ints  # the entries of L: row, column, parameter
    shared_parameters: Ints  # per shared column
    reml: bool


class Statistics(NamedTuple):
    """What does not depend on the values is kept once. Class 0 is empty, and pads."""

    unit_grams: Floats  # (kinds of unit, q, q + p): Z'[Z W]
    shared_grams: Floats  # (kinds of problem, p, p): W'W over all units
    problem_kinds: Ints
    class_starts: Ints  # (problems + 1)
    class_kinds: Ints
    class_sizes: Floats
    class_values: Floats  # (classes, q, 1 + q): sqrt(n) mean Z'y, and a square root of Z'y's scatter
    totals: Floats  # (problems, p + 1, 1): [W y]'y over all units
    observations: Floats
    centres: Floats


def reduce_data(layout: Layout, values: Floats, sets: sparse.csr_array) -> Statistics:
    """Each of `sets` of rows of `values` (rows, samples) is a problem, and is centred on its mean."""
    design, q, units = layout.design, layout.unit_columns, len(layout.segments) - 1
    used, rows = np.unique(sets.indices, return_inverse=True)
    sets, values = sparse.csr_array((np.ones(len(rows)), rows, sets.indptr)), values[used]
    observed = ~np.isnan(values)
    # Equal rows of the design get equal whole numbers, whose exact sum tells how a unit was observed.
    alike = np.unique(design, axis=0, return_inverse=True)[1].ravel()
    fingerprints = np.random.default_rng(0).integers(1, 2**40, (2, len(design)))
    marks = np.add.reduceat(observed * fingerprints[0, alike], layout.segments[:-1], axis=1)
    _, example, unit_kinds = np.unique(marks, return_index=True, return_inverse=True)
    unit_of = np.repeat(np.arange(units), np.diff(layout.segments))
    unit_grams = _grams(design, observed[example // units] * (unit_of == example[:, None] % units) * 1.0, q)
    counts = sets @ observed.astype(float)
    _, example, problem_kinds = np.unique(counts.astype(int) @ fingerprints[1], return_index=True, return_inverse=True)
    shared_grams = _grams(np.ascontiguousarray(design[:, q:]), counts[example], design.shape[1] - q)
    observations = counts.sum(axis=1)
    centres = sets @ np.nansum(values, axis=1) / np.maximum(observations, 1)
    by_class = _classes(layout, values, sets.indptr.astype(int), rows, unit_kinds, centres)
    return Statistics(unit_grams, shared_grams, problem_kinds, *by_class, observations, centres)


@compiled
def _grams(design: Floats, weights: Floats, rows: int) -> Floats:
    """The first `rows` rows of X' diag(w) X, for each w."""
    grams = np.zeros((len(weights), rows, design.shape[1]))
    for kind in range(len(weights)):
        for sample in range(len(design)):
            for i in range(rows if weights[kind, sample] else 0):
                factor = weights[kind, sample] * design[sample, i]
                for j in range(design.shape[1] if factor else 0):
                    grams[kind, i, j] += factor * design[sample, j]
    return grams


@compiled
def _classes(
    layout: Layout, values: Floats, starts: Ints, rows: Ints, unit_kinds: Ints, centres: Floats
) -> tuple[Ints, Ints, Floats, Floats, Floats]:
    design, q, p, units = layout.design, layout.unit_columns, len(layout.shared_parameters), len(layout.segments) - 1
    kind_count, problems = unit_kinds.max() + 1, len(starts) - 1
    most = 1 + min(len(rows) * units, problems * kind_count)
    class_starts, kinds, sizes = np.ones(problems + 1, np.int64), np.zeros(most, np.int64), np.zeros(most)
    class_values, totals = np.zeros((most, q, 1 + q)), np.zeros((problems, p + 1, 1))
    class_of, products, count = np.zeros(kind_count, np.int64), np.empty(q + p), 1
    for problem in range(problems):
        for row in rows[starts[problem] : starts[problem + 1]]:
            for unit in range(units):
                products[:] = 0.0
                for sample in range(layout.segments[unit], layout.segments[unit + 1]):
                    y = values[row, sample] - centres[problem]
                    if not np.isnan(y):
                        totals[problem, p, 0] += y * y
                        for column in range(q + p):
                            products[column] += design[sample, column] * y
                kind = unit_kinds[row, unit]
                if class_of[kind] < class_starts[problem]:
                    class_of[kind], kinds[count], count = count, kind, count + 1
                own = class_of[kind]
                sizes[own] += 1
                for i in range(p):
                    totals[problem, i, 0] += products[q + i]
                for i in range(q):
                    class_values[own, i, 0] += products[i]
                    for j in range(i + 1):
                        class_values[own, i, 1 + j] += products[i] * products[j]
        class_starts[problem + 1] = count
    for own in range(1, count):
        _take_roots(class_values[own], sizes[own])
    return class_starts, kinds, sizes, class_values, totals


@compiled
def _take_roots(sums: Floats, size: float) -> None:
    """Sums of Z'y and of its outer products become `class_values`, by Cholesky's method."""
    for i in range(len(sums)):
        sums[i, 0] /= np.sqrt(size)
        negligible = 1e-13 * sums[i, 1 + i]
        for j in range(i + 1):
            left = sums[i, 1 + j]
            for earlier in range(1 + j):
                left -= sums[i, earlier] * sums[j, earlier]
            if j < i:
                sums[i, 1 + j] = left / sums[j, 1 + j] if sums[j, 1 + j] else 0.0
            else:
                sums[i, 1 + i] = np.sqrt(left) if left > negligible and size > 1 else 0.0

"""The profiled deviance of a two-level mixed model, from small sufficient statistics.

    y_u = Z a_u + W c + e,    a_u = L v_u,    v_u, c / theta and e ~ N(0, sigma^2 I)

Each unit u (a subject in LMMS, a gene in TcGSA) has its own effects a_u; the effects c are shared. Either kind
may end in fixed effects. Units that were observed alike form a class, whose effects are eliminated in one go.
"""

from typing import NamedTuple

import numpy as np

from persgp_core.runtime.arrays import Bools, Floats, Ints
from persgp_core.runtime.kernels import compiled

FIXED = -1  # in place of a parameter's index
_ALIASED = 1e-10


class Layout(NamedTuple):
    design: Floats  # (samples, unit columns then shared columns); in each, the random ones come first
    fingerprints: Floats  # per sample: equal for equal rows of the design
    segments: Ints  # a row of values is cut into units at these samples
    unit_columns: int
    random_unit_columns: int
    loadings: Ints  # the entries of L: row, column, parameter
    shared_parameters: Ints  # per shared column
    scales: Floats  # parameter = scale sinh(x): zero is an ordinary point, and large values are near a log
    is_sd: Bools  # per parameter: False for the off-diagonal entries of L
    reml: bool


class Statistics(NamedTuple):
    class_sizes: Floats
    grams: Floats  # (classes, q, q): Z'Z
    crossed: Floats  # (classes, q, p + 1 + q): sqrt(n) Z'W, sqrt(n) mean Z'y, and a square root of Z'y's scatter
    widths: Ints  # the columns of `crossed` in use
    totals: Floats  # (p + 1, p + 1): [W y]'[W y] over all units
    observations: int
    centre: float


class Workspace(NamedTuple):
    theta: Floats
    half: Floats
    system: Floats
    reduced: Floats  # after a call: the Cholesky factor of the shared level, in its upper triangle


@compiled
def workspace(layout: Layout) -> Workspace:
    q, p = layout.unit_columns, len(layout.shared_parameters)
    theta = np.ones(len(layout.scales) + 1)  # the last, at index FIXED, stays 1
    return Workspace(theta, np.empty((q, q)), np.empty((q, 2 * q + p + 1)), np.empty((p + 1, p + 1)))


@compiled
def eliminate(matrix: Floats, rows: int, width: int, penalised: int, counted: int, floor: Floats) -> tuple[float, int]:
    """Cholesky's method on the first `rows` columns (upper triangle), carried through the columns to `width`.

    1 is first added to the `penalised` leading pivots. A pivot under its `floor` is aliased, and its row is
    zeroed. Returns the log determinant over the `counted` leading pivots, and how many pivots were aliased.
    """
    log_determinant, product, aliased = 0.0, 1.0, 0
    for pivot in range(rows):
        value = matrix[pivot, pivot] + (pivot < penalised)
        usable = value > floor[pivot] or pivot < penalised
        aliased += not usable
        value = max(value, 1.0) if pivot < penalised else value
        if usable and pivot < counted:
            product *= value
            if not 1e-100 < product < 1e100:
                log_determinant, product = log_determinant + np.log(product), 1.0
        inverse = 1 / np.sqrt(value) if usable else 0.0
        matrix[pivot, pivot] = value
        for column in range(np.uint64(pivot), np.uint64(width)):
            matrix[pivot, column] *= inverse
        for row in range(pivot + 1, min(len(matrix), width)):
            factor = matrix[pivot, row]
            if factor != 0.0:
                for column in range(np.uint64(row), np.uint64(width)):
                    matrix[row, column] -= factor * matrix[pivot, column]
    return log_determinant + np.log(product), aliased


@compiled
def reduce_data(layout: Layout, values: Floats, rows: Ints) -> Statistics:
    """One pass over the `rows` of `values` (rows, samples), which are centred on their common mean."""
    design, q, p = layout.design, layout.unit_columns, len(layout.shared_parameters)
    most = len(rows) * (len(layout.segments) - 1)
    centre, observations = 0.0, 0
    for row in rows:
        for y in values[row]:
            if not np.isnan(y):
                centre, observations = centre + y, observations + 1
    centre /= max(observations, 1)

    marks, sizes, classes = np.empty(most), np.zeros(most), 0
    grams, sums, scatters = np.empty((most, q + p, q + p)), np.empty((most, q)), np.empty((most, q, q))
    totals, products = np.zeros((p + 1, p + 1)), np.empty(q + p)
    for row in rows:
        for segment in range(len(layout.segments) - 1):
            samples = range(layout.segments[segment], layout.segments[segment + 1])
            mark = 0.0
            products[:] = 0.0
            for sample in samples:
                y = values[row, sample] - centre
                if not np.isnan(y):
                    mark += layout.fingerprints[sample]
                    totals[p, p] += y * y
                    for column in range(q + p):
                        products[column] += design[sample, column] * y
            if mark == 0.0:
                continue
            own = 0
            while own < classes and marks[own] != mark:
                own += 1
            if own == classes:
                marks[own], classes = mark, classes + 1
                grams[own], sums[own], scatters[own] = 0.0, 0.0, 0.0
                for sample in samples:
                    for i in range(0 if np.isnan(values[row, sample]) else q + p):
                        if design[sample, i] != 0.0:
                            for j in range(q + p):
                                grams[own, i, j] += design[sample, i] * design[sample, j]
            sizes[own] += 1
            for i in range(p):
                totals[i, p] += products[q + i]
            for i in range(q):
                sums[own, i] += products[i]
                for j in range(q):
                    scatters[own, i, j] += products[i] * products[j]

    crossed, widths = np.zeros((classes, q, p + 1 + q)), np.empty(classes, np.int64)
    unit_grams, floor = np.empty((classes, q, q)), np.empty(q)
    for own in range(classes):
        size, scatter = sizes[own], scatters[own]
        for i in range(p):
            for j in range(p):
                totals[i, j] += size * grams[own, q + i, q + j]
        for i in range(q):
            floor[i] = 1e-13 * scatter[i, i]
            crossed[own, i, p] = sums[own, i] / np.sqrt(size)
            for j in range(p):
                crossed[own, i, j] = grams[own, i, q + j] * np.sqrt(size)
            for j in range(q):
                unit_grams[own, i, j] = grams[own, i, j]
                scatter[i, j] -= sums[own, i] * sums[own, j] / size
        eliminate(scatter, q, q, 0, 0, floor)
        widths[own] = p + 1
        for i in range(q if size > 1 else 0):
            if scatter[i, i] > 0:
                for j in range(i, q):
                    crossed[own, j, widths[own]] = scatter[i, j]
                widths[own] += 1
    return Statistics(sizes[:classes], unit_grams, crossed, widths, totals, observations, centre)


@compiled
def deviance(x: Floats, layout: Layout, data: Statistics, work: Workspace, floor: Floats) -> float:
    """-2 log likelihood with the fixed effects and sigma profiled out:

    log|V| + n (1 + log(2 pi r'V^-1 r / n)); REML adds log|X'V^-1 X| and takes the fixed effects from n.
    """
    theta, half, system, reduced = work
    q, p, loadings, shared = (
        layout.unit_columns,
        len(layout.shared_parameters),
        layout.loadings,
        layout.shared_parameters,
    )
    for index in range(len(x)):
        grown = np.exp(x[index])
        theta[index] = layout.scales[index] * (grown - 1 / grown) / 2
    for i in range(p + 1):
        for j in range(p + 1):
            reduced[i, j] = data.totals[i, j]

    total = 0.0
    for own in range(len(data.class_sizes) if q else 0):
        # system = L' [Z'Z L, crossed]
        width = q + data.widths[own]
        for i in range(q):
            for j in range(q):
                half[i, j] = 0.0
            for j in range(width):
                system[i, j] = 0.0
        for entry in range(len(loadings)):
            row, column, value = loadings[entry, 0], loadings[entry, 1], theta[loadings[entry, 2]]
            for j in range(q):
                half[column, j] += value * data.grams[own, row, j]
            for j in range(np.uint64(width - q)):
                system[column, np.uint64(q) + j] += value * data.crossed[own, row, j]
        for entry in range(len(loadings)):
            row, column, value = loadings[entry, 0], loadings[entry, 1], theta[loadings[entry, 2]]
            for i in range(column + 1):
                system[i, column] += value * half[i, row]
        for i in range(q):
            floor[i] = _ALIASED * system[i, i]
        random = layout.random_unit_columns
        total += data.class_sizes[own] * eliminate(system, q, width, random, random, floor)[0]
        for k in range(q):
            for i in range(p + 1):
                factor = system[k, q + i]
                if factor != 0.0:
                    for j in range(np.uint64(i), np.uint64(p + 1)):
                        reduced[i, j] -= factor * system[k, np.uint64(q) + j]
            spread = 0.0
            for j in range(np.uint64(q + p + 1), np.uint64(width)):
                spread += system[k, j] ** 2
            reduced[p, p] -= spread

    random = 0
    for i in range(p):
        random += shared[i] != FIXED
        floor[i] = _ALIASED * data.totals[i, i]
        for j in range(i, p + 1):
            reduced[i, j] *= theta[shared[i]] * (theta[shared[j]] if j < p else 1.0)
    log_determinant, aliased = eliminate(reduced, p, p + 1, random, p if layout.reml else random, floor)
    count = data.observations - (p - random - aliased if layout.reml else 0)
    residual = max(reduced[p, p], 1e-13 * data.totals[p, p])
    return float(total + log_determinant + count * (1 + np.log(2 * np.pi * residual / count)))


@compiled
def shared_effects(layout: Layout, work: Workspace, effects: Floats) -> None:
    """Estimates and predictions of c, by back substitution after a call of `deviance`."""
    reduced, p = work.reduced, len(effects)
    for i in range(p - 1, -1, -1):
        remainder = reduced[i, p]
        for j in range(i + 1, p):
            remainder -= reduced[i, j] * effects[j]
        effects[i] = remainder / reduced[i, i] if reduced[i, i] > 0 else 0.0
    for i in range(p):
        effects[i] *= work.theta[layout.shared_parameters[i]]

"""The profiled deviance of many problems, each at its own parameters. The model is that of `statistics`.

Effects are eliminated from the cross products of [Z L, W, y, the scatter's root]: each class's own, then the shared.
The last axis of every array holds a strip of problems, which the processor takes several at a time.
"""

from typing import NamedTuple

import numpy as np

from persgp_core.methods.mixed.statistics import FIXED, Layout, Statistics
from persgp_core.runtime.arrays import Floats, Ints
from persgp_core.runtime.kernels import aligned_rows, compiled

_STRIP = 64
_LARGE_MODEL = 200  # columns, from which a whole strip would take too much memory
_ALIASED = 1e-10


class Workspace(NamedTuple):
    matrix: Floats  # its upper triangle
    gains: Floats  # per pivot: theta^2 / (1 + theta^2 d), or for a fixed effect 1 / d; 0 if it is aliased
    floors: Floats  # per pivot: under this, a fixed effect is aliased
    row: Floats  # the pivot's, times the root of its gain
    filled: Ints  # the columns in which that is not all zero
    weight: Floats  # how often the pivots count in the determinant
    product: Floats  # of the pivots whose log is yet to be taken
    log_determinant: Floats


@compiled
def _space(rows: int, columns: int, width: int) -> Floats:
    return aligned_rows(rows * columns, width, np.float64).reshape(rows, columns, width)


@compiled
def deviances(
    layout: Layout, data: Statistics, problems: Ints, theta: Floats, effects: Floats
) -> tuple[Floats, Floats]:
    """-2 log likelihood with the fixed effects and sigma profiled out, and the share of y'y that is left:

    log|V| + n (1 + log(2 pi r'V^-1 r / n)); REML adds log|X'V^-1 X| and takes the fixed effects from n.

    A row of `theta` ends in a 1, at the index FIXED. Any `effects` are filled with the estimates and predictions of c.
    """
    q, p = layout.unit_columns, len(layout.shared_parameters)
    width = max(min(_STRIP if q + p < _LARGE_MODEL else _STRIP // 4, len(problems)), 1)
    y, size, vectors = q + p, 2 * q + p + 1, _space(3, 2 * q + p + 1, width)
    scalars, unit, parameters = _space(1, 3, width)[0], _space(2 * q, size, width), _space(1, theta.shape[1], width)[0]
    work = Workspace(
        _space(y + 1, size, width),
        vectors[0],
        vectors[1],
        vectors[2],
        np.empty(size, np.int64),
        scalars[0],
        scalars[1],
        scalars[2],
    )
    matrix, own, kinds = work.matrix, np.empty(width, np.int64), np.empty(width, np.int64)
    results, shares = np.empty(len(problems)), np.empty(len(problems))
    for first in range(0, len(problems), width):
        for i in range(width):
            at = min(first + i, len(problems) - 1)
            own[i], kinds[i] = problems[at], data.problem_kinds[problems[at]]
            work.weight[i], work.product[i], work.log_determinant[i] = 1.0, 1.0, 0.0
            for index in range(len(parameters)):
                parameters[index, i] = theta[at, index]
        _gather(data.shared_grams, kinds, matrix, q, q, True)
        _gather(data.totals, own, matrix, q, y, False)
        for pivot in range(q, y):
            for i in range(width):
                work.floors[pivot, i] = _ALIASED * matrix[pivot, pivot, i]
        if q:
            _eliminate_units(layout, data, own, parameters, unit, work)
        for pivot in range(q, y):
            parameter = layout.shared_parameters[pivot - q]
            _eliminate(pivot, parameters[parameter], parameter != FIXED, layout.reml, y, y + 1, work)
        for i in range(min(width, len(problems) - first)):
            count, total = data.observations[own[i]], data.totals[own[i], p, 0]
            for pivot in range(q, y if layout.reml else 0):
                count -= layout.shared_parameters[pivot - q] == FIXED and work.gains[pivot, i] > 0
            residual, shares[first + i] = max(matrix[y, y, i], 1e-13 * total), matrix[y, y, i] / total
            log_determinant = work.log_determinant[i] + np.log(work.product[i])
            results[first + i] = log_determinant + count * (1 + np.log(2 * np.pi * residual / count))
            for row in range(p - 1 if len(effects) else -1, -1, -1):
                remainder = matrix[q + row, y, i]
                for column in range(row + 1, p):
                    remainder -= matrix[q + row, q + column, i] * effects[first + i, column]
                effects[first + i, row] = work.gains[q + row, i] * remainder
    return results, shares


@compiled
def _gather(table: Floats, chosen: Ints, into: Floats, top: int, left: int, is_symmetric: bool) -> None:
    alike = chosen.min() == chosen.max()
    for row in range(table.shape[1]):
        for column in range(row if is_symmetric else 0, table.shape[2]):
            entry = table[chosen[0], row, column]
            for i in range(len(chosen) if alike else 0):
                into[np.uint64(top + row), np.uint64(left + column), i] = entry
            for i in range(0 if alike else len(chosen)):
                into[np.uint64(top + row), np.uint64(left + column), i] = table[np.uint64(chosen[i]), row, column]


@compiled
def _eliminate_units(
    layout: Layout, data: Statistics, problems: Ints, parameters: Floats, unit: Floats, work: Workspace
) -> None:
    q, width, matrix, loadings = layout.unit_columns, len(problems), work.matrix, layout.loadings
    y, classes, kinds, roots = len(matrix) - 1, np.empty_like(problems), np.empty_like(problems), np.empty(width)
    crossed, half = unit[:q], unit[q:]
    # After the last class comes an empty one, which sets the weights back to 1.
    for step in range(len(data.class_sizes)):
        for i in range(width):
            at = data.class_starts[problems[i]] + step
            classes[i] = at if at < data.class_starts[problems[i] + 1] else 0
            size = max(data.class_sizes[classes[i]], 1.0)
            kinds[i], roots[i] = data.class_kinds[classes[i]], np.sqrt(data.class_sizes[classes[i]])
            if size != work.weight[i]:
                _take_log(work, i)
                work.weight[i] = size
        if classes.max() == 0:
            return
        _gather(data.unit_grams, kinds, crossed, 0, 0, False)
        _gather(data.class_values, classes, crossed, 0, y, False)
        # The unit's rows are L' [Z'Z L, sqrt(n) Z'W, class_values].
        for row in range(q):
            for column in range(matrix.shape[1]):
                for i in range(width):
                    matrix[row, column, i] = 0.0
            for column in range(q):
                for i in range(width):
                    half[row, column, i] = 0.0
        for entry in range(len(loadings)):
            row, column, value = loadings[entry, 0], loadings[entry, 1], parameters[loadings[entry, 2]]
            for other in range(q):
                for i in range(width):
                    half[column, other, i] += value[i] * min(roots[i], 1.0) * crossed[row, other, i]
            for other in range(q, matrix.shape[1]):
                for i in range(width):
                    matrix[column, other, i] += value[i] * (roots[i] if other < y else 1.0) * crossed[row, other, i]
        for entry in range(len(loadings)):
            row, column, value = loadings[entry, 0], loadings[entry, 1], parameters[loadings[entry, 2]]
            for other in range(column + 1):
                for i in range(width):
                    matrix[other, column, i] += value[i] * half[other, row, i]
        for pivot in range(q):
            for i in range(width):
                work.floors[pivot, i] = _ALIASED * matrix[pivot, pivot, i]
        for pivot in range(q):
            _eliminate(pivot, parameters[FIXED], pivot < layout.random_unit_columns, False, q, matrix.shape[1], work)


@compiled
def _eliminate(
    pivot: int, theta: Floats, is_random: bool, counts_fixed: bool, full_rows: int, end: int, work: Workspace
) -> None:
    """One step of Cholesky's method, through the columns before `end`.

    Below the `full_rows`, the columns after y only take their squares from y'y.
    """
    matrix, gains, floors, row, filled, _, product, _ = work
    width, y, extremes, count = len(theta), len(matrix) - 1, 0, 0
    for i in range(width):
        scale, diagonal = theta[i] * theta[i], matrix[pivot, pivot, i]
        value = max(scale * diagonal + 1, 1.0) if is_random else diagonal
        usable = is_random | (diagonal > floors[pivot, i])
        gains[pivot, i] = scale / value if usable else 0.0
        product[i] *= value if is_random | (usable & counts_fixed) else 1.0
        extremes += (product[i] > 1e100) | (product[i] < 1e-100)
    for i in range(width if extremes else 0):
        _take_log(work, i)
    for i in range(width):
        row[pivot, i] = np.sqrt(gains[pivot, i])
    for column in range(np.uint64(pivot + 1), np.uint64(end)):
        size = 0.0
        for i in range(width):
            size += abs(matrix[pivot, column, i])
        if size:
            for i in range(width):
                row[column, i] = row[pivot, i] * matrix[pivot, column, i]
            filled[count], count = column, count + 1
    for first in range(count):
        one = np.uint64(filled[first])
        for second in range(first, count if one <= y else 0):
            other = np.uint64(filled[second])
            if other > y and one >= full_rows:
                break
            for i in range(width):
                matrix[one, other, i] -= row[one, i] * row[other, i]
        for i in range(width if one > y else 0):
            matrix[y, y, i] -= row[one, i] * row[one, i]


@compiled
def _take_log(work: Workspace, i: int) -> None:
    work.log_determinant[i] += work.weight[i] * np.log(work.product[i])
    work.product[i] = 1.0

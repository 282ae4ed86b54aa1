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
_PENDING = 4  # pivots whose rows are subtracted from the shared block in one pass, as memory is the bottleneck


class Workspace(NamedTuple):
    matrix: Floats  # its upper triangle
    gains: Floats  # per pivot: theta^2 / (1 + theta^2 d), or for a fixed effect 1 / d; 0 if it is aliased
    floors: Floats  # per pivot: under this, a fixed effect is aliased
    rows: Floats  # of the pending pivots, each times the root of its gain
    filled: Ints  # per column, a bit for each of those rows that is not all zero there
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
    y, size, vectors = q + p, 2 * q + p + 1, _space(2, 2 * q + p + 1, width)
    scalars, unit, parameters = _space(1, 3, width)[0], _space(2 * q, size, width), _space(1, theta.shape[1], width)[0]
    work = Workspace(
        _space(y + 1, size, width),
        vectors[0],
        vectors[1],
        _space(_PENDING, size, width),
        np.zeros(size, np.int64),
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
        pending = _eliminate_units(layout, data, own, parameters, unit, work) if q else 0
        for pivot in range(q, y):
            parameter = layout.shared_parameters[pivot - q]
            pending = _eliminate(pivot, parameters[parameter], parameter != FIXED, layout.reml, q, pending, work)
        for slot in range(pending):
            _subtract_row(slot, y, y + 1, work)
        work.filled[:] = 0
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
) -> int:
    """Returns the number of pending rows."""
    q, width, matrix, loadings = layout.unit_columns, len(problems), work.matrix, layout.loadings
    y, classes, kinds, roots = len(matrix) - 1, np.empty_like(problems), np.empty_like(problems), np.empty(width)
    crossed, half, pending = unit[:q], unit[q:], 0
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
            break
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
            pending = _eliminate(pivot, parameters[FIXED], pivot < layout.random_unit_columns, False, q, pending, work)
    return pending


@compiled
def _eliminate(
    pivot: int, theta: Floats, is_random: bool, counts_fixed: bool, q: int, pending: int, work: Workspace
) -> int:
    """One step of Cholesky's method. Returns the number of pending rows.

    The columns after y belong to the unit's q rows; below them, they only take their squares from y'y.
    """
    matrix, gains, floors, rows, filled, _, product, _ = work
    width, y, extremes, bit = len(theta), len(matrix) - 1, 0, 1 << pending
    row, end = rows[pending], matrix.shape[1] if pivot < q else y + 1
    for slot in range(pending if pivot >= q else 0):
        _subtract_row(slot, pivot, end, work)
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
        entries = 0
        for i in range(width):
            row[column, i] = row[pivot, i] * matrix[pivot, column, i]
            entries |= row[column, i] != 0
        filled[column] = filled[column] & ~bit | bit * entries
    for below in range(pivot + 1, q):
        _subtract_row(pending, below, end, work)
    for column in range(y + 1, end):
        for i in range(width if filled[column] & bit else 0):
            matrix[y, y, i] -= row[column, i] * row[column, i]
    if pending + 1 < _PENDING:
        return pending + 1
    _subtract_pending(max(pivot + 1, q), work)
    return 0


@compiled
def _subtract_row(slot: int, target: int, end: int, work: Workspace) -> None:
    """One pending row's part in one row of the matrix."""
    matrix, row, one = work.matrix, work.rows[slot], np.uint64(target)
    for other in range(one, np.uint64(end if work.filled[one] >> slot & 1 else 0)):
        for i in range(row.shape[1] if work.filled[other] >> slot & 1 else 0):
            matrix[one, other, i] -= row[one, i] * row[other, i]


@compiled
def _subtract_pending(first: int, work: Workspace) -> None:
    """All four rows' part in the matrix, from row `first` on."""
    matrix, filled, end = work.matrix, work.filled, np.uint64(len(work.matrix))
    a, b, c, d = work.rows[0], work.rows[1], work.rows[2], work.rows[3]
    for one in range(np.uint64(first), end):
        for other in range(one, end if filled[one] else one):
            for i in range(a.shape[1] if filled[one] & filled[other] else 0):
                change = a[one, i] * a[other, i] + b[one, i] * b[other, i]
                change += c[one, i] * c[other, i] + d[one, i] * d[other, i]
                matrix[one, other, i] -= change
    filled[:] = 0


@compiled
def _take_log(work: Workspace, i: int) -> None:
    work.log_determinant[i] += work.weight[i] * np.log(work.product[i])
    work.product[i] = 1.0

"""Minimising many small deviances. SciPy's optimisers spend longer per step than a whole fit takes here."""

import numpy as np

from persgp_core.methods.mixed.likelihood import (
    Layout,
    Statistics,
    Workspace,
    deviance,
    reduce_data,
    shared_effects,
    workspace,
)
from persgp_core.runtime.arrays import Bools, Floats, Ints
from persgp_core.runtime.kernels import compiled

_GRID = (0.0, 0.8, 1.7, 2.7, 3.8, 5.2)
_LIMIT = 16.0  # of |x|; a fit that gets there has no residual variance left


@compiled
def _scan(
    x: Floats, best: float, chosen: Bools, layout: Layout, data: Statistics, work: Workspace, floor: Floats
) -> float:
    """Move each chosen sd in turn to its best place on a grid: a spline's deviance often has two minima."""
    for index in range(len(x)):
        kept = x[index]
        for place in _GRID:
            if chosen[index] and place != kept:
                x[index] = place
                value = deviance(x, layout, data, work, floor)
                if value < best:
                    best, kept = value, place
        x[index] = kept
    return best


@compiled
def _descend(
    x: Floats, best: float, layout: Layout, data: Statistics, work: Workspace, floor: Floats
) -> tuple[float, bool]:
    """BFGS with forward differences. Returns the deviance, and whether it stopped at a minimum."""
    size = len(x)
    inverse, trial = np.zeros((size, size)), x.copy()
    gradient, change, step, mapped = np.zeros(size), np.zeros(size), np.zeros(size), np.zeros(size)
    for iteration in range(60 + 30 * size):
        for i in range(size):
            trial[i] = x[i] + (1e-3 if iteration == 0 else 1e-6)
            slope = (deviance(trial, layout, data, work, floor) - best) / (trial[i] - x[i])
            if iteration == 0:  # central differences give the first curvatures too
                trial[i] = x[i] - 1e-3
                backward = (best - deviance(trial, layout, data, work, floor)) / 1e-3
                inverse[i, i], slope = 1 / max(abs(slope - backward) / 1e-3, 0.05), (slope + backward) / 2
            trial[i], change[i], gradient[i] = x[i], slope - gradient[i], slope

        along = bent = 0.0
        for i in range(size):
            mapped[i] = 0.0
            for j in range(size):
                mapped[i] += inverse[i, j] * change[j]
            along, bent = along + step[i] * change[i], bent + mapped[i] * change[i]
        expected, longest = 0.0, 1.5
        for i in range(size if along > 1e-14 else 0):
            for j in range(size):
                inverse[i, j] += (
                    (1 + bent / along) * step[i] * step[j] - mapped[i] * step[j] - step[i] * mapped[j]
                ) / along
        for i in range(size):
            step[i] = 0.0
            for j in range(size):
                step[i] -= inverse[i, j] * gradient[j]
            expected, longest = expected - step[i] * gradient[i], max(longest, abs(step[i]))
        if expected < 2e-6:
            return best, True

        length = 1.5 / longest
        for attempt in range(25):
            for i in range(size):
                trial[i] = min(max(x[i] + length * step[i], -_LIMIT), _LIMIT)
            value = deviance(trial, layout, data, work, floor)
            if value < best - 1e-4 * length * expected:
                break
            if attempt == 24:
                return best, expected < 1e-2
            length *= 0.35
        for i in range(size):
            step[i], x[i] = trial[i] - x[i], trial[i]
        best = value
    return best, False


@compiled
def _other_valleys(x: Floats, best: float, layout: Layout, data: Statistics, work: Workspace, floor: Floats) -> float:
    """Descend again from far along each shared sd, where the deviance is close enough to hide a lower minimum."""
    for index in range(len(x)):
        if index in layout.shared_parameters:
            for place in (0.3, 2.2, 4.2):
                trial = x.copy()
                trial[index] = place
                value = deviance(trial, layout, data, work, floor)
                if abs(abs(x[index]) - place) > 1 and value < best + 4:
                    value = _descend(trial, value, layout, data, work, floor)[0]
                    if value < best:
                        best = value
                        for other in range(len(x)):
                            x[other] = trial[other]
    return best


@compiled
def fit_problems(
    layout: Layout,
    values: Floats,
    starts: Ints,
    rows: Ints,
    fresh: Bools,
    x: Floats,
    deviances: Floats,
    converged: Bools,
    effects: Floats,
) -> None:
    """Problem i has the rows `rows[starts[i]:starts[i + 1]]`. `x` holds its start, which it never ends above.

    `fresh` marks the parameters that have no informed start. The last shared effect is the values' centre.
    """
    work, floor = workspace(layout), np.empty(layout.design.shape[1])
    for problem in range(len(x)):
        data, own = reduce_data(layout, values, rows[starts[problem] : starts[problem + 1]]), x[problem]
        best, settled = deviance(own, layout, data, work, floor), True
        best = _scan(own, best, fresh, layout, data, work, floor)
        kept, lowest = own.copy(), best
        for attempt in range(8 if len(own) else 0):
            # At zero every slope is zero, so an sd would never leave it.
            for index in range(len(own)):
                if layout.is_sd[index] and abs(own[index]) < 0.15:
                    own[index] = 0.15
            descended, settled = _descend(own, deviance(own, layout, data, work, floor), layout, data, work, floor)
            best = _scan(own, descended, layout.is_sd, layout, data, work, floor)
            best = _other_valleys(own, best, layout, data, work, floor)
            gain = lowest - best
            if gain > 0:
                lowest = best
                for index in range(len(own)):
                    kept[index] = own[index]
            # Correlations make long flat valleys, in which a fresh descent often gets further.
            if settled and best > descended - 1e-3 and (layout.is_sd.all() or (attempt > 0 and gain < 1e-3)):
                break
        for index in range(len(own)):
            own[index] = kept[index]
            settled = settled and abs(own[index]) < _LIMIT
        deviances[problem] = deviance(own, layout, data, work, floor)
        converged[problem] = settled and work.reduced[-1, -1] > 1e-11 * data.totals[-1, -1]
        shared_effects(layout, work, effects[problem, :-1])
        effects[problem, -1] = data.centre

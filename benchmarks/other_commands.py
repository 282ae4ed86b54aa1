"""The other methods at paper size and ten times that: `make bench ONLY=other_commands`."""

import tempfile

import persgp_core as pg
from benchmarks.measure import paper_simulation, run_command, seconds, show, show_cost, study_arguments, write_study
from benchmarks.scaling import SIZES


def lmms_seconds(simulation):
    """On a subsample of the features, which are fitted one by one."""
    lmms = pg.Lmms(pg.Analysis(pg.load_study(simulation.expression.iloc[:2048], simulation.samples)))
    return seconds(lambda: (lmms.models(), lmms.tests()))


def main():
    lmms_seconds(paper_simulation())  # loads the kernels
    for size, options in SIZES.items():
        simulation = paper_simulation.__wrapped__(**options)
        show(f"LMMS curves and tests, 2,048 features, {size}", lmms_seconds(simulation))
        commands = [["peep"], ["tcgsa"], ["funnel", "--subject", "case01"]] + [["lmms"]] * ("pairs" not in options)
        with tempfile.TemporaryDirectory() as folder:
            paths = write_study(simulation, folder)
            for command, *more in commands:
                cost = run_command(command, *study_arguments(paths, folder), *more)
                show_cost(f"`persgp {' '.join([command, *more])}`, {size}", cost)

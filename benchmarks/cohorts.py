"""Whole commands on studies far from the paper's shape: many people, many visits, many gaps, many windows."""

import tempfile
from dataclasses import replace

import numpy as np

from benchmarks.measure import (
    SEED,
    cohort_simulation,
    paper_simulation,
    run_command,
    show_cost,
    study_arguments,
    write_study,
)
from persgp_core import simulate


def with_gaps(simulation, share):
    """Values are missing at random, which gives the most patterns."""
    gaps = np.random.default_rng(SEED).random(simulation.expression.shape) < share
    return replace(simulation, expression=simulation.expression.mask(gaps))


def proteins(share):
    return with_gaps(simulate(seed=SEED, genes=3000, probes=3000, pairs=20), share)


def many_visits():
    return with_gaps(simulate(seed=SEED, genes=300, probes=300, pairs=6, samples=2400, planted=1), 0.05)


def many_genes():
    return simulate(seed=SEED, genes=20_000, probes=20_000)


def time_command(title, simulation, *commands, sets=("hallmark", "reactome")):
    with tempfile.TemporaryDirectory() as folder:
        arguments = study_arguments(write_study(simulation, folder), f"{folder}/results", sets)
        for command, *options in commands:
            cost = run_command(command, *arguments, *options)
            show_cost(f"`{' '.join(['persgp', command, *options[:4]])}`, {title}", cost)


def main():
    time_command("loading the kernels", proteins(0.1), ["run", "--before-event", "26"])
    time_command("200 + 200", cohort_simulation(), ["run"], ["run", "--design", "all-controls"])
    time_command("3,000 proteins in 20 pairs", proteins(0), ["run"])
    time_command("the same with 40% missing", proteins(0.4), ["run"])
    time_command("200 visits each", many_visits(), ["run"])
    windows = [f"--window={start}:{start + 40}" for start in range(30, 130, 5)]
    time_command(
        "20,000 genes", many_genes(), ["run"], ["run", "--scan", "20", "--scan-width", "40"], ["run", *windows]
    )
    time_command("paper size", paper_simulation(), ["run"], ["lmms"], sets=None)

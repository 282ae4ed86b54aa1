"""Timing, and the inputs that the suites share."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from persgp_core import load_gene_sets, simulate
from tests.inputs import EXTERNAL

SEED = int(os.environ.get("SEED", "2027"))
PAPER_SETS = EXTERNAL / "data" / "gene_sets" / "msigdb_v6.1_16808.gmt.gz"
PAPER_SIZE = {"genes": 19_310, "probes": 49_386, "planted": 8}


def seconds(work, repeats=1):
    """The median of `repeats` runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def show(step, ours, peer=None, against=""):
    """`peer` is the time of what `against` names, measured in the same run."""
    if peer is None:
        comparison = against
    elif peer > 5 * ours:
        comparison = f"{peer / ours:,.0f}x faster than {against} ({peer:,.1f} s)"
    else:
        comparison = f"{ours / peer:.2f}x the time of {against} ({peer:.2f} s)"
    print(f"| {step} | {ours:.2f} s | {comparison} |", flush=True)


def set_sources():
    if PAPER_SETS.exists():
        return [str(PAPER_SETS)]
    print("The paper's 16,808 sets are absent (see PERSGP_EXTERNAL_DATA); using the 9,323 bundled ones.")
    return ["hallmark", "reactome", "go_bp"]


@cache
def paper_sets():
    return load_gene_sets(*set_sources())


@cache
def paper_simulation(**changes):
    return simulate(paper_sets(), seed=SEED, **PAPER_SIZE | changes)


def cohort_simulation(pairs=200):
    """Six uneven visits each, 20,000 genes."""
    return simulate(seed=SEED, genes=20_000, probes=20_000, pairs=pairs, samples=12 * pairs)


def write_study(simulation, folder):
    Path(folder).mkdir(exist_ok=True)
    paths = {name: Path(folder, f"{name}.csv") for name in ("expression", "samples", "annotation")}
    for name, path in paths.items():
        getattr(simulation, name).to_csv(path, index=name == "expression")
    return paths


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    gigabytes: float


def show_cost(step, cost):
    show(step, cost.seconds, against=f"{cost.cpu_seconds:.1f} CPU s, {cost.gigabytes:.2f} GB")


def run_command(*arguments):
    """The cost of a `persgp` command, measured by a small process so that ours does not count."""
    probe = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1e6)"
    )
    command = [sys.executable, "-c", probe, sys.executable, "-m", "persgp_core", *map(str, arguments)]
    finished = subprocess.run(command, capture_output=True, text=True)
    if finished.returncode:
        raise RuntimeError(finished.stderr)
    return Cost(*map(float, finished.stdout.split()))


def study_arguments(paths, out, sets=None):
    """By default, with the paper's sets."""
    named = [word for source in sets or set_sources() for word in ("--gene-sets", source)]
    inputs = [paths["expression"], paths["samples"], "--annotation", paths["annotation"]]
    return [*inputs, *named, "--time-unit", "weeks", "--out", out, "--no-cache"]

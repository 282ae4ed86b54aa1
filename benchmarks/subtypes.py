"""Are planted subtypes found, and none in a uniform cohort? `make bench ONLY=subtypes`."""

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import persgp_core as pg
from benchmarks.measure import SEED
from tests.real_noise import gene_sets, real_noise_cohort

COHORTS = 10
# The kind of real-noise cohort, or None for a simulated one; and the number of subtypes.
SCENARIOS = {
    "simulated, uniform": (None, 1),
    "simulated, 3 subtypes": (None, 3),
    "real noise, uniform": ("plain", 1),
    "real noise, uniform but for severity": ("severity", 1),
    "real noise, a continuum between two ends": ("continuum", 1),
    "real noise, 2 subtypes": ("plain", 2),
    "real noise, 3 subtypes": ("plain", 3),
    "real noise, 3 subtypes of varied severity": ("severity", 3),
}


def cohort(kind, subtypes, seed):
    if kind:
        return real_noise_cohort(kind, subtypes, seed)
    simulation = pg.simulate(seed=seed, genes=4000, probes=4000, pairs=60, planted=6, subtypes=subtypes)
    return simulation.study(), pd.Series(simulation.subtype_of)


def main():
    print("| cohort | subtypes called | in the right number | median adjusted Rand index |\n|---|---|---|---|")
    for place, (title, (kind, count)) in enumerate(SCENARIOS.items()):
        called, right, agreement = 0, 0, []
        for number in range(COHORTS):
            study, truth = cohort(kind, count, SEED + 1000 * place + number)
            found = pg.patient_subtypes(pg.Analysis(study, gene_sets()))
            called += found.survive
            right += found.survive and len(found.groups) == count
            if found.survive:
                grouped = found.patients.dropna()["subtype"]
                agreement.append(adjusted_rand_score(truth[grouped.index], grouped))
        scores = f"{right} | {np.median(agreement or [np.nan]):.2f}" if count > 1 else "|"
        print(f"| {title} | {called} of {COHORTS} | {scores} |", flush=True)
    healthy = (real_noise_cohort("healthy", 1, SEED + 9000 + number)[0] for number in range(2 * COHORTS))
    false_hits = sum(len(pg.Analysis(study, gene_sets()).hits()) > 0 for study in healthy)
    print(f"\n{false_hits} of {2 * COHORTS} real-noise cohorts with no disease have a hit against controls.")

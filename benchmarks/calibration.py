"""False hits and power, with real people as the noise: `make bench ONLY=calibration`."""

import numpy as np
import pandas as pd

import persgp_core as pg
from benchmarks.limma import limma_fdr
from benchmarks.measure import SEED
from tests.real_noise import gene_sets, real_noise_study

OURS = "**against controls**"
# Kind, visits of a control, and studies per cohort.
SCENARIOS = {
    "null": ("null", 7, 40),
    "null, controls with 3 visits": ("null", 3, 20),
    "own": ("own", 7, 15),
    "same": ("same", 7, 15),
    "whole": ("whole", 7, 15),
}


def hits_of(analysis):
    peers = limma_fdr(analysis)
    fdr = {
        "the paper's test": analysis.enrichment()["fdr"],
        "the paper's combined method": pg.combined_method(analysis)["fdr"],
        "limma, `cameraPR`": peers["camera"],
        "limma, `fry`": peers["fry"],
        OURS: analysis.against_controls()["specificity_fdr"],
    }
    return {method: own.index[own <= 0.1] for method, own in fdr.items()}


def main():
    rows, strays, upward = [], [], []
    for place, (scenario, (kind, visits, count)) in enumerate(SCENARIOS.items()):
        for name in ("flu", "t1d"):
            for number in range(count):
                study, planted = real_noise_study(name, kind, [SEED, place, number], visits)
                analysis = pg.Analysis(study, gene_sets())
                found = hits_of(analysis)
                for method, hits in found.items():
                    rows.append((method, scenario, name, np.isin(planted, hits).mean() if planted else len(hits) > 0))
                if planted:
                    touched = {gene for one in planted for gene in gene_sets()[one]} & set(study.genes)
                    strays += [touched.isdisjoint(gene_sets()[hit]) for hit in found[OURS]]
                if kind == "whole":
                    differences = analysis.against_controls()["log2_difference"]
                    upward += list(differences[found[OURS].intersection(planted)] > 0)
    results = pd.DataFrame(rows, columns=["method", "scenario", "cohort", "share"]).astype({"share": float})
    by_cohort = results[results["method"] == OURS].assign(method=lambda own: "of which " + own["cohort"])
    table = pd.concat([results, by_cohort]).pivot_table("share", "method", "scenario", sort=False)
    print("| | " + " | ".join(table.columns) + " |\n|" + "---|" * (table.shape[1] + 1))
    for method, shares in table.iterrows():
        print(f"| {method} | " + " | ".join(f"{share:.0%}" for share in shares) + " |")
    print(f"\n{np.mean(strays):.1%} of our {len(strays):,} hits share no measured gene with a planted set.")
    print(f"{np.mean(upward):.0%} of the risen sets that were found have a positive difference.")

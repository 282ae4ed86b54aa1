"""False hits, power and AUC on simulated studies: `make bench ONLY=calibration`."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import persgp_core as pg
from benchmarks.measure import SEED

STUDIES = 10
# 6,000 genes on 12,000 probes, 6 pairs in 80 samples, Hallmark and Reactome.
STRONG, WEAK = {"planted": 6, "share_hit": 0.25, "effect": 1.5}, {"planted": 6, "share_hit": 0.1, "effect": 1.0}
PEOPLE_DIFFER = {"baseline_sd": 0.2, "correlation": 0.2}
SCENARIOS = {
    "no disease": {"planted": 0},
    "no disease, people differ more": {"planted": 0} | PEOPLE_DIFFER,
    **{
        f"{name}, heterogeneity {heterogeneity:g}": effect | {"heterogeneity": heterogeneity}
        for name, effect in (("strong", STRONG), ("weak", WEAK))
        for heterogeneity in (0, 0.5, 1)
    },
    # Added after the combined method had done well above, to look for its limits.
    "‡ strong, heterogeneity 1, people differ more": STRONG | PEOPLE_DIFFER,
    "‡ weak, heterogeneity 1, people differ more": WEAK | PEOPLE_DIFFER,
    "‡ weak, heterogeneity 1, 15 pairs": WEAK | {"pairs": 15},
    "‡ weak, heterogeneity 1, 15 pairs, people differ more": WEAK | PEOPLE_DIFFER | {"pairs": 15},
}


def results_of(analysis):
    """Per method: a score that ranks the sets, and the hits."""
    results = {}
    for null in ("matched", "paper"):
        table = analysis.with_settings(null=null).pathways()
        ranking, hits = pd.Series(-np.arange(len(table)), table.index), table["fdr"] <= 0.1
        confirmed = table["specificity_p"] <= 0.05
        results[f"`{null}`"] = ranking, hits
        results[f"`{null}`, confirmed"] = ranking + len(table) * (hits & confirmed), hits & confirmed
    for name, method in (("combined", pg.combined_method), ("rank product", pg.rank_product_method)):
        table = method(analysis)
        results[name] = -np.log(table["p"]), table["fdr"] <= 0.1
    return results


def measures(options, seed):
    simulation = pg.simulate(seed=seed, **options)
    analysis = pg.Analysis(simulation.study())
    background = analysis.background()
    planted_genes = background.genes.names.isin(
        [gene for name in simulation.planted for gene in analysis.gene_sets[name]]
    )
    # A set that overlaps a planted one is neither true nor false.
    unrelated = background.sets[background.overlaps(planted_genes) == 0]
    planted = list(simulation.planted)
    for method, (ranking, hits) in results_of(analysis).items():
        truth = [1] * len(planted) + [0] * len(unrelated)
        auc = roc_auc_score(truth, ranking[[*planted, *unrelated]]) if planted else np.nan
        specific = (analysis.specificity().p <= 0.05).mean()
        yield method, hits[unrelated].sum(), hits[planted].mean(), auc, specific


def main():
    for index, (scenario, options) in enumerate(SCENARIOS.items()):
        rows = [row for study in range(STUDIES) for row in measures(options, SEED + 100 * index + study)]
        means = (
            pd.DataFrame(rows, columns=["method", "false", "power", "auc", "specific"])
            .groupby("method", sort=False)
            .mean()
        )
        if index == 0:
            print("| scenario | " + " | ".join(means.index) + " |\n|" + "---|" * (len(means) + 1))
        cells = [
            f"{row.false:.1f}" + (f" / {row.power:.0%} / {row.auc:.2f}" if options["planted"] else "")
            for row in means.itertuples()
        ]
        level = "" if options["planted"] else f" ({means['specific'].iloc[0]:.1%} of sets reach `specificity_p` ≤ 0.05)"
        print(f"| {scenario}{level} | " + " | ".join(cells) + " |", flush=True)

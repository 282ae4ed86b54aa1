"""FUNNEL's false positives and power: `make bench ONLY=funnel_calibration`."""

import numpy as np
import pandas as pd

import persgp_core as pg
from benchmarks.measure import SEED
from benchmarks.peep_funnel import KEGG
from tests.inputs import longitudinal
from tests.methods.test_funnel import funnel_of, with_shuffled_genes

STUDIES = 20


def p_values(analysis, subject):
    default, published = (
        funnel_of(analysis, subjects=(subject,), as_published=choice).subjects().loc[subject]
        for choice in (False, True)
    )
    return pd.DataFrame(
        {"default": default["p"], "as published": published["p"], "unweighted": published["p_unweighted"]}
    )


def simulated(noise, seed):
    """After section 2.5 of the paper: 5,000 genes at 16 times in 90 sets, 2,000 of them in two or three.

    18 sets carry a mixture of a linear, a sinusoid and a late trend; a gene is a random mixture of its sets' signals.
    """
    random, times = np.random.default_rng(seed), np.linspace(0, 1, 16)
    shapes = np.array([times, np.sin(2 * np.pi * times), np.maximum(times - 0.5, 0)])
    shapes = (shapes - shapes.mean(axis=1, keepdims=True)) / shapes.std(axis=1, keepdims=True)
    signals = np.vstack([random.normal(size=(18, 3)) @ shapes, np.zeros((72, 16))])
    signals[:18] /= signals[:18].std(axis=1, keepdims=True)
    shares = np.zeros((5000, 90))
    for gene, count in enumerate([1] * 3000 + list(random.integers(2, 4, 2000))):
        shares[gene, random.choice(90, count, replace=False)] = random.dirichlet(np.ones(count))
    values = 7 + random.normal(1, 0.3, (5000, 1)) * (shares @ signals) + random.normal(0, noise, (5000, 16))
    study = longitudinal(values[:, None], times, ["case"])
    return pg.Analysis(
        study, pg.load_gene_sets({f"S{index:02d}": study.features[shares[:, index] > 0] for index in range(90)})
    )


def row(name, passed):
    print(f"| {name} | " + " | ".join(f"{share:.1%}" for share in passed.mean()) + " |", flush=True)


def main():
    print("| share of sets with p < 0.05 | default | as published | unweighted |\n|---|---|---|---|")
    flu = pg.Analysis(pg.open_sample("flu").study, pg.load_gene_sets(*[KEGG] * KEGG.exists()))
    row(
        "flu001, gene labels shuffled",
        pd.concat([p_values(with_shuffled_genes(flu, SEED + run), "flu001") for run in range(STUDIES)]) < 0.05,
    )
    for noise in (1, 2, 3):
        passed = pd.concat([p_values(simulated(noise, SEED + run), "s00") for run in range(STUDIES)]) < 0.05
        row(f"simulated, noise sd {noise}: true sets", passed[passed.index < "S18"])
        row(f"simulated, noise sd {noise}: other sets", passed[passed.index >= "S18"])

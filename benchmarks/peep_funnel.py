"""PEEP on the Parkinson study, and FUNNEL on the flu study."""

import tempfile
import warnings

import numpy as np

import persgp_core as pg
from benchmarks.measure import run_command, seconds, show, show_cost
from persgp_core.methods.funnel.curves import Smoother, eigenfunctions
from persgp_core.methods.funnel.weights import gene_weights
from tests.inputs import EXTERNAL
from tests.methods.test_funnel import funnel_of, scikit_learn_weights
from tests.methods.test_peep import FLU_FILES

PARKINSON, KEGG = EXTERNAL / "data" / "parkinson_gse7621", EXTERNAL / "data" / "gene_sets" / "kegg_186.gmt"


def peep():
    study = pg.load_study(*(PARKINSON / name for name in ("expression.csv.gz", "samples.csv", "annotation.csv")))
    for as_published in (False, True):
        method = pg.Peep(pg.Analysis(study, settings=pg.Settings(peep=pg.PeepSettings(as_published=as_published))))
        elapsed = seconds(lambda method=method: (method.pool(), method.pathways(), method.classification()))
        auc = " and ".join(f"{row['mean']:.2f} ± {row['sd']:.2f}" for _, row in method.classification().auc.iterrows())
        found = f"X {method.pool_threshold}, pool {len(method.pool())}, AUC {auc}"
        show(f"PEEP with 500 folds, Parkinson{', as published' * as_published}", elapsed, against=found)


def funnel():
    study, kegg = pg.open_sample("flu").study, pg.load_gene_sets(KEGG)
    for as_published in (True, False):
        options = {"subjects": ("flu001",), "as_published": as_published}
        elapsed = seconds(lambda options=options: funnel_of(pg.Analysis(study, kegg), **options).subjects(), 3)
        show(f"FUNNEL, one subject, KEGG, {'as published' if as_published else 'calibrated'}", elapsed)

    series = pg.Funnel(pg.Analysis(study, kegg)).series("flu001")
    members, curves = series.background.members, series.genes @ Smoother.at(series.times).to_coordinates
    functions, sets_of = eigenfunctions(members, curves), members.T.toarray() > 0
    with warnings.catch_warnings(action="ignore"):
        shared = np.flatnonzero(sets_of.sum(axis=1) > 1)
        peer = seconds(lambda: [scikit_learn_weights(functions[sets_of[gene]], curves[gene]) for gene in shared])
    show("FUNNEL's weights", seconds(lambda: gene_weights(members, curves), 5), peer, "scikit-learn's `ElasticNet`")


def main():
    if PARKINSON.exists():
        peep()
        funnel()
    else:
        print("The Parkinson study and the KEGG sets are absent (see PERSGP_EXTERNAL_DATA).")
    with tempfile.TemporaryDirectory() as folder:
        cost = run_command("funnel", *FLU_FILES, "--out", folder, "--no-cache")
        show_cost("`persgp funnel`, all 17 subjects, Hallmark and Reactome", cost)

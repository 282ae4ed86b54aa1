"""LMMS and TcGSA on the flu study, against nlme and lme4 fitting the same models on a subsample."""

import tempfile

import numpy as np

import persgp_core as pg
from benchmarks.measure import SEED, run_command, seconds, show, show_cost
from persgp_core.methods.lmms.clustering import all_clusterings
from tests.methods.r_models import lme4_tcgsa, nlme_lmms
from tests.methods.test_lmms import likelihood_gains, lmms_of
from tests.methods.test_peep import FLU_FILES
from tests.methods.test_tcgsa import tcgsa_of


def main():
    study, random = pg.open_sample("flu").study, np.random.default_rng(SEED)
    lmms_of(study).models()  # loads the kernels
    lmms = lmms_of(study)
    elapsed = seconds(lambda: (lmms.models(), lmms.tests()))
    theirs = nlme_lmms(study, random.choice(study.features, 100, replace=False))
    show("LMMS curves and tests, 4,147 genes", elapsed, theirs["seconds"].mean() * len(study.features), "nlme")
    gains = likelihood_gains(lmms, theirs)
    print(f"Log likelihood less nlme's, over {len(gains):,} fits: {gains.min():.4f} to {gains.max():.2f}")

    for trend in ("linear", "cubic"):
        tcgsa = tcgsa_of(pg.Analysis(study), trend=trend)
        elapsed = seconds(tcgsa.pathways)
        table = tcgsa.pathways()
        # lme4 is timed on sets up to the median size, and its time is scaled by the number of genes.
        chosen = random.choice(table.index[table["size"] <= table["size"].median()], 8, replace=False)
        theirs = lme4_tcgsa(tcgsa, chosen)
        peer = theirs["seconds"].sum() / table["size"][chosen].sum() * table["size"].sum()
        show(f"TcGSA, {trend}, {len(table):,} sets, with permutations", elapsed, peer, "lme4")
        excess = table.loc[chosen, ["deviance_null", "deviance"]] - theirs[["deviance_null", "deviance"]]
        print(f"Deviance less lme4's: {excess.min(axis=None):.2f} to {excess.max(axis=None):.4f}")

    curves = random.normal(size=(20_000, 7)) @ random.normal(size=(7, 15))
    show("40 clusterings of 20,000 curves, with Dunn indices", seconds(lambda: all_clusterings(curves, 0)))
    for name in ("lmms", "tcgsa"):
        with tempfile.TemporaryDirectory() as folder:
            cost = run_command(name, *FLU_FILES, "--out", folder, "--no-cache")
            show_cost(f"`persgp {name}`, flu", cost)

"""Scores and the pathway test at paper size, against scikit-learn and SciPy."""

import tempfile
import warnings

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

from benchmarks.measure import (
    SEED,
    paper_sets,
    paper_simulation,
    run_command,
    seconds,
    show,
    show_cost,
    study_arguments,
    write_study,
)
from persgp_core import Analysis, Settings, Window

PERMUTATIONS = 100_000


def scikit_learn_seconds(analysis, subsample=20):
    """Three optimised fits per feature and pair."""
    study = analysis.study
    features = np.random.default_rng(SEED).choice(len(study.features), subsample)

    def fit_all():
        for pair in study.pairs:
            for side in analysis.pair_comparison(pair).sides:
                for y in side.values(False, features).T:
                    model = GaussianProcessRegressor(ConstantKernel() * RBF(30.0) + WhiteKernel(0.01))
                    model.fit(side.times[:, None], y - y.mean())

    with warnings.catch_warnings(action="ignore"):
        return seconds(fit_all) * len(study.features) / subsample


def sparse_product_seconds(analysis, subsample=100):
    members, de = analysis.background().members.astype(float), analysis.calls().de.astype(float)
    random = np.random.default_rng(SEED)

    def permute():
        for _ in range(subsample):
            np.log(members @ de[random.permutation(len(de))] / de.sum(axis=0) + 1e-6).mean(axis=1)

    return seconds(permute) * PERMUTATIONS / subsample


def main():
    study = paper_simulation().study()

    def fresh():
        return Analysis(study, paper_sets(), Settings(permutations=PERMUTATIONS))

    analysis = fresh()
    analysis.with_settings(null="paper", permutations=10).enrichment()  # loads the kernels
    bf = seconds(lambda: fresh().scores(), 5)
    show("BF-scores", bf, scikit_learn_seconds(analysis), "scikit-learn")
    show("KL-scores, one window", seconds(lambda: fresh().scores(Window.before_event(26)), 5), bf, "the BF-scores")
    baseline = sparse_product_seconds(analysis)
    for null in ("matched", "paper"):
        tested = analysis.with_settings(null=null)
        elapsed = seconds(tested.enrichment)
        show(
            f"Pathway test, `{null}`, {(tested.enrichment()['fdr'] <= 0.1).sum():,} hits",
            elapsed,
            baseline,
            "a sparse product per permutation",
        )

    for pairs, samples in ((6, 80), (15, 188)):
        with tempfile.TemporaryDirectory() as folder:
            paths = write_study(paper_simulation(pairs=pairs, samples=samples), folder)
            options = ["--before-event", 26, "--permutations", PERMUTATIONS]
            cost = run_command("run", *study_arguments(paths, folder), *options)
            show_cost(f"`persgp run`, one window, {pairs} pairs", cost)

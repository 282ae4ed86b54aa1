import contextlib
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import persgp_core as pg
from persgp_core import Analysis, Cache, InputError, Window
from persgp_core.runtime.steps import step

BEFORE = Window.before_event(40)


@pytest.fixture(scope="module")
def tiny():
    """P2 has no event."""
    gene_sets = pg.load_gene_sets("hallmark")
    simulation = pg.simulate(gene_sets, genes=500, probes=600, pairs=5, planted=1, seed=2)
    sheet = simulation.samples.assign(event_time=lambda rows: rows["event_time"].mask(rows["pair"] == "P2"))
    study = pg.load_study(simulation.expression, sheet, simulation.annotation, time_unit="weeks")
    return Analysis(study, gene_sets, pg.Settings(permutations=300))


def answers(analysis):
    questions = [
        lambda: analysis.pathways(),
        lambda: analysis.pathways(BEFORE),
        lambda: pg.pathway_themes(analysis),
        lambda: pg.pathways_by_pair(analysis, BEFORE),
        lambda: pg.patient_pathways(analysis),
        lambda: pg.rank_product_method(analysis, BEFORE),
        lambda: pg.Peep(analysis).pathways(),
        lambda: pg.Peep(analysis).genes(),
    ]
    found = []
    for question in questions:
        try:
            found.append(question().to_csv())
        except InputError as error:
            found.append(str(error))
    return found


def revised(**choices):
    return lambda analysis: replace(analysis, study=pg.revise(analysis.study, **choices))


def tuned(**changes):
    return lambda analysis: analysis.with_settings(**changes)


def shifted(analysis):
    study = analysis.study
    return replace(analysis, study=replace(study, values=study.values + np.eye(*study.values.shape)))


EDITS = {
    "drop the pair with no event": revised(dropped=("P2",)),
    "drop a sample": revised(dropped=("case01_02",)),
    "all controls": revised(design="all-controls"),
    "swap the groups": revised(case="control", control="case"),
    "days": revised(time_unit="days"),
    "change cells": shifted,
    "other sets": lambda own: replace(own, gene_sets=pg.load_gene_sets({"S": own.study.genes[:40]}, "hallmark")),
    "bf": tuned(bf=2),
    "kl": tuned(kl=30),
    "fdr": tuned(fdr=0.5),
    "seed": tuned(seed=3),
    "null": tuned(null="paper"),
    "sizes": tuned(min_size=25),
    "shapes": tuned(baseline=True),
    "priors": tuned(priors=pg.Priors(50)),
    "no controls": tuned(specificity=False),
    "peep": tuned(peep=pg.PeepSettings(1.5, 60, 120)),
}


@settings(max_examples=12)
@given(st.lists(st.sampled_from(list(EDITS)), min_size=1, max_size=3))
@example(["drop the pair with no event"])
def test_after_any_edits_a_warm_cache_and_an_empty_one_agree(tiny, edits):
    analysis = tiny
    for name in edits:
        answers(analysis)
        analysis = EDITS[name](analysis)
    assert answers(analysis) == answers(replace(analysis, cache=Cache()))


def test_editing_an_answer_changes_no_later_one(tiny):
    questions = [
        lambda: pg.pathways_by_pair(tiny),
        pg.Peep(tiny).pathways,
        lambda: pg.Peep(tiny).classification().roc,
        tiny.enrichment,
        tiny.scores,
        tiny.genes,
    ]
    for question in questions:
        before, answer = question().copy(), question()
        answer.iloc[0] = answer.iloc[-1]
        answer.index.name, answer["mine"] = "mine", 1
        with contextlib.suppress(ValueError):
            question().iloc[:, -1].to_numpy()[:] = 0
        pd.testing.assert_frame_equal(question(), before)
    with pytest.raises(ValueError, match="read-only"):
        tiny.calls().de[:] = True


def test_a_step_cannot_be_a_closure():
    with pytest.raises(TypeError, match="sees more than its arguments"):
        step(lambda cache: cache)


def test_a_kernel_is_compiled_again_when_a_constant_of_another_file_changes(tmp_path):
    kernel = "from constants import SIZE\nfrom persgp_core.runtime.kernels import compiled\n"
    (tmp_path / "kernel.py").write_text(f"{kernel}@compiled\ndef size():\n    return SIZE\n")
    for size in ("1", "22"):
        (tmp_path / "constants.py").write_text(f"SIZE = {size}")
        command = [sys.executable, "-c", "import kernel; print(kernel.size())"]
        assert subprocess.check_output(command, cwd=tmp_path, env=os.environ, text=True).strip() == size

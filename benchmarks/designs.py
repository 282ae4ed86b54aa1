"""Batches, controls sampled once, and new subjects, with real people as the noise: `make bench ONLY=designs`."""

from dataclasses import replace

import numpy as np
import pandas as pd

import persgp_core as pg
from benchmarks.measure import SEED
from tests.real_noise import gene_sets, real_noise_study, with_batch

STUDIES = 10  # per cohort
INTERFERON = "HALLMARK_INTERFERON_GAMMA_RESPONSE"


def hits_of(study):
    return pg.Analysis(study, gene_sets()).specificity().query("fdr <= 0.1").index


def with_controls_once(study):
    sheet = study.samples.drop(columns="event_time").reset_index()
    sheet = sheet[(sheet["group"] == "case") | ~sheet["subject"].duplicated(keep="last")]
    sheet = sheet.assign(time=sheet["time"].where(sheet["group"] == "case"))
    return pg.load_study(study.to_frame(), sheet, time_unit=study.time_unit, scale="log2")


def shares(name, seed):
    null, _ = real_noise_study(name, "null", seed)
    yield (
        "Null studies with a hit: batch, not adjusted",
        len(hits_of(with_batch(null, seed, adjust_batches=False)[0])) > 0,
    )
    yield "Null studies with a hit: batch, adjusted", len(hits_of(with_batch(null, seed)[0])) > 0
    yield "Null studies with a hit: controls sampled once", len(hits_of(with_controls_once(null))) > 0
    for kind in ("own", "same", "whole"):
        study, planted = real_noise_study(name, kind, seed)
        yield (
            f"Planted sets found after adjustment: {kind}",
            np.isin(planted, hits_of(with_batch(study, seed)[0])).mean(),
        )


def held_out():
    flu, rows = replace(pg.open_sample("flu"), gene_sets=gene_sets()), []
    for subject, own in flu.study.samples.reset_index().groupby("subject"):
        rest = replace(flu, study=pg.revise(flu.study, dropped=(subject,)))
        scored = pg.score_subjects(rest, flu.study.to_frame()[own["sample"]], own[["sample", "subject", "time"]])
        z = scored.pathways.loc[(subject, INTERFERON), "z"]
        rows.append((own["group"].iloc[0], len(scored.genes), scored.pathways["beyond"].sum(), z))
    return (
        pd.DataFrame(rows, columns=["group", "genes", "pathways", "z"]).groupby("group").agg(["min", "median", "max"])
    )


def main():
    rows = [row for name in ("flu", "t1d") for number in range(STUDIES) for row in shares(name, [SEED, number])]
    for title, share in pd.DataFrame(rows).astype({1: float}).groupby(0, sort=False)[1].mean().items():
        print(f"| {title} | {share:.0%} |")
    print(f"Each flu subject, held out and scored as new; z is that of interferon gamma.\n{held_out().round(1)}")

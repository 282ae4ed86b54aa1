"""Studies whose noise is real people: random labels on a real cohort, with planted pathways or none."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

import persgp_core as pg
from tests.inputs import external_study

MOST_VISITS = 7
# The share of a set's genes that moves, and by how many units.
CHANGES = {"own": (0.2, 3.5), "same": (0.2, 3.0), "whole": (0.7, 1.0)}


@dataclass(frozen=True)
class Cohort:
    values: pd.DataFrame  # genes x samples
    samples: pd.DataFrame
    time_unit: str


@cache
def gene_sets():
    return pg.load_gene_sets()


@cache
def cohort(name):
    """`flu`, less each group's mean at each time, or `t1d`."""
    if name == "flu":
        study = pg.open_sample("flu").study
        values = study.to_frame().T
        means = values.groupby([study.samples["group"], study.samples["time"]]).transform("mean")
        return Cohort((values - means + values.mean()).T, study.samples, "hours")
    study = external_study("t1d_plasma_liu2018", time_unit="months")
    values = study.to_frame().set_axis(pg.Analysis(study, gene_sets()).feature_genes.to_numpy())
    values = values.iloc[np.argsort(values.isna().sum(axis=1).to_numpy(), kind="stable")]
    return Cohort(values[(values.index != "") & ~values.index.duplicated()], study.samples, "months")


def real_noise_study(name, kind, seed, control_visits=MOST_VISITS):
    """A study of 6 to 10 cases and as many controls, and its planted sets. `kind` is "null" or one of CHANGES."""
    source, random = cohort(name), np.random.default_rng(seed)
    people = random.permutation(source.samples["subject"].unique().to_numpy())
    size = random.integers(6, min(10, len(people) // 2) + 1)
    parts = []
    for place, subject in enumerate(people[: 2 * size]):
        group, visits = ("case", MOST_VISITS) if place < size else ("control", control_visits)
        own = source.samples.loc[source.samples["subject"] == subject, ["subject", "time"]]
        kept = np.sort(random.permutation(len(own))[:visits])
        parts.append(own.iloc[kept].assign(group=group, pair=f"P{place % size + 1}"))
    sheet = pd.concat(parts)
    values = source.values[sheet.index]
    planted = [] if kind == "null" else _choose_sets(values.index, random)
    if planted:
        values = values + _disease(values, sheet, planted, kind, random)
    return pg.load_study(values, sheet.reset_index(), time_unit=source.time_unit, scale="log2"), planted


def _choose_sets(genes, random, count=4):
    sizes = gene_sets().members @ gene_sets().genes.isin(genes).astype(int)
    return list(random.choice(gene_sets().names[(sizes >= 25) & (sizes <= 150)], count, replace=False))


def _disease(values, sheet, planted, kind, random):
    """A logistic step of width 0.08 at 0.3 to 0.6 of each case's span."""
    within = np.sqrt(values.T.groupby(sheet["subject"]).var().mean()).to_numpy()
    within = np.where(within > 0, within, np.nanmedian(within))
    unit = np.sqrt(within * np.median(within))
    share, size = CHANGES[kind]

    def draw():
        change = np.zeros(len(values))
        for name in planted:
            members = np.flatnonzero(values.index.isin(gene_sets()[name]))
            moved = random.choice(members, round(share * len(members)), replace=False)
            change[moved] = size if kind == "whole" else size * random.choice([-1, 1], len(moved))
        return change * unit

    common, disease = draw(), pd.DataFrame(0.0, values.index, values.columns)
    for _, visits in sheet[sheet["group"] == "case"].groupby("subject"):
        times = visits["time"].to_numpy()
        progress = (times - times.min()) / np.ptp(times)
        step = 1 / (1 + np.exp(-(progress - random.uniform(0.3, 0.6)) / 0.08))
        change = draw() if kind == "own" else common
        disease[visits.index] = np.outer(change * random.uniform(0.7, 1.3, len(values)), step)
    return disease


def with_batch(study, seed, **choices):
    """All cases but one, and one control, are in a batch that raises one set by 1. Returns that set too."""
    random, sheet, values = (
        np.random.default_rng(seed),
        study.samples.drop(columns="event_time"),
        study.to_frame().copy(),
    )
    cases, controls = (random.permutation(study.subjects_in(group)) for group in ("case", "control"))
    second, raised = sheet["subject"].isin([*cases[1:], controls[0]]), _choose_sets(values.index, random)[-1]
    values.loc[values.index.isin(gene_sets()[raised]), second] += 1
    sheet = sheet.assign(batch=np.where(second, "B2", "B1")).reset_index()
    return pg.load_study(values, sheet, time_unit=study.time_unit, scale="log2", **choices), raised


def real_noise_cohort(kind, subtypes, seed, size=60):
    """`size` cases and controls, each a mix of two of the flu study's people; and each case's subtype.

    Subtype k disturbs every `subtypes`-th of 6 sets, each case its own genes. In the kind "severity" the cases differ
    in how ill they are, and in "continuum" in how they divide that between the first three sets and the rest.
    """
    source, random = cohort("flu"), np.random.default_rng(seed)
    by_person = source.values.T.set_index([source.samples["subject"], source.samples["time"]])
    centre, people, parts = by_person.mean(), source.samples["subject"].unique(), {}
    for number in range(2 * size):
        one, other = (by_person.loc[name] - centre for name in random.choice(people, 2, replace=False))
        angle = random.uniform(0, 2 * np.pi)
        mixed = (np.cos(angle) * one + np.sin(angle) * other).dropna() + centre
        parts[f"person{number:03d}"] = mixed.iloc[np.sort(random.permutation(len(mixed))[:MOST_VISITS])]
    values = pd.concat(parts, names=["subject"])
    sheet = values.index.to_frame(index=False).rename(index="sample{}".format).rename_axis("sample")
    sheet["group"] = np.where(sheet["subject"].isin(list(parts)[:size]), "case", "control")
    values = values.set_axis(sheet.index).T
    planted, truth = _choose_sets(values.index, random, 6), pd.Series(np.arange(size) % subtypes, list(parts)[:size])
    diseases = [_disease(values, sheet, [name], "own", random) for name in planted]
    strength = (truth.to_numpy()[:, None] == np.arange(6) % subtypes).astype(float)
    if kind == "healthy":
        strength *= 0
    if kind == "severity":
        strength *= random.uniform(0, 2, (size, 1))
    if kind == "continuum":
        strength *= 1.5 * np.abs((np.arange(6) < 3) - random.beta(2, 2, (size, 1)))
    by_sample = pd.DataFrame(strength, truth.index).reindex(sheet["subject"], fill_value=0).to_numpy()
    values = values + sum(disease * own for disease, own in zip(diseases, by_sample.T, strict=True))
    return pg.load_study(values, sheet.reset_index(), time_unit="hours", scale="log2"), truth

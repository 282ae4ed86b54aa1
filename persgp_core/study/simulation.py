"""Simulated studies of the paper's design, with planted pathways."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from persgp_core.errors import InputError
from persgp_core.reading.choices import CASE, CONTROL
from persgp_core.reading.gene_set_files import load_gene_sets
from persgp_core.reading.gene_sets import GeneSets
from persgp_core.runtime.arrays import Floats, Ints
from persgp_core.study.build import load_study
from persgp_core.study.records import Study

_MODULES = 60
_PLANTED_SIZES = (40, 200)


@dataclass(frozen=True)
class Simulation:
    """The three input tables, and the truth behind them."""

    expression: pd.DataFrame
    samples: pd.DataFrame
    annotation: pd.DataFrame
    planted: tuple[str, ...]
    disturbed: dict[str, frozenset[str]]  # by case: the genes that were changed
    subtype_of: dict[str, int]  # by case, from 0. Subtype k disturbs planted[k::subtypes]

    def study(self) -> Study:
        return load_study(
            self.expression, self.samples, self.annotation, name="Simulated study", time_unit="weeks", scale="log2"
        )


def simulate(
    gene_sets: GeneSets | None = None,
    *,
    seed: int = 0,
    genes: int = 6000,
    probes: int | None = None,
    pairs: int = 6,
    samples: int | None = None,
    planted: int = 4,
    share_hit: float = 0.25,
    heterogeneity: float = 1.0,
    effect: float = 1.5,
    baseline_sd: float = 0.06,
    correlation: float = 0.08,
    subtypes: int = 1,
) -> Simulation:
    """Children sampled at uneven ages, in weeks, on a probe array; each case seroconverts once.

    Around its event, each case changes `share_hit` of each planted set's genes by about `effect` (log2).
    At `heterogeneity` 0 all cases change the same genes in the same direction; at 1 each draws its own.
    `baseline_sd` is how far people differ for good, and `correlation` the sd that co-regulated genes share.

    Args:
        gene_sets: Where the pathways are planted; by default, Hallmark and Reactome.
        seed: It alone decides the random values.
        genes, probes, pairs, samples: The sizes. By default, 2 probes a gene and 80 samples per 6 pairs.
        planted: How many pathways are disturbed.
        subtypes: The cases, and the planted pathways, are dealt out in turn among so many.
        share_hit, heterogeneity, effect, baseline_sd, correlation: As above.

    Returns:
        The three input tables and the truth. Its `study()` loads them.
    """
    gene_sets = gene_sets or load_gene_sets()
    probes, samples = probes or genes * 2, samples or round(pairs * 80 / 6)
    if probes < genes or samples < 6 * pairs or min(pairs, subtypes) < 1:
        raise InputError(
            "A simulation needs a pair, a subtype, a probe for each gene, and three samples for each subject."
        )
    random = np.random.default_rng(seed)
    names = _gene_names(gene_sets, genes, random)
    members = (
        gene_sets.members[:, np.maximum(gene_sets.genes.get_indexer(names), 0)]
        .multiply(names.isin(gene_sets.genes))
        .tocsr()
    )
    members.eliminate_zeros()
    sizes = np.diff(members.indptr)
    suitable = np.flatnonzero((sizes >= _PLANTED_SIZES[0]) & (sizes <= _PLANTED_SIZES[1]))
    if len(suitable) < planted:
        raise InputError(f"Only {len(suitable)} sets have 40 to 200 of the simulated genes. Plant fewer.")
    chosen = random.permutation(suitable)
    sheet = _visits(pairs, samples, random)

    # Genes of a set tend to be co-regulated, which is what makes real pathways stand out between healthy people.
    module = random.integers(_MODULES, size=genes)
    for index, row in enumerate(random.permutation(suitable)[: _MODULES // 2]):
        module[members[[row]].indices] = index
    level, loading = random.normal(7.5, 1.8, genes).clip(2.5, 14), random.normal(1, 0.5, genes)
    by_gene = _healthy(sheet, module, loading * correlation, baseline_sd, random) + level
    hits = [members[[row]].indices for row in chosen[:planted]]
    cases = sheet["subject"][sheet["group"] == CASE].unique()
    subtype_of = {case: number % subtypes for number, case in enumerate(cases)}
    hits_of = {case: hits[subtype::subtypes] for case, subtype in subtype_of.items()}
    disturbed = _disturb(by_gene, sheet, hits_of, share_hit, heterogeneity, effect, random)

    gene_of = np.sort(
        np.append(np.arange(genes), random.choice(genes, probes - genes, p=random.dirichlet(np.full(genes, 2.0))))
    )
    values = by_gene[:, gene_of] + random.normal(0, 0.5, probes)
    # Dim probes are noisier.
    values += random.standard_normal(values.shape) * (0.1 + 0.25 / (1 + np.exp(level[gene_of] - 6)))
    features = pd.Index([f"probe{number:06d}" for number in range(probes)], name="feature")
    return Simulation(
        pd.DataFrame(values.round(4).T, features, sheet["sample"].to_numpy()),
        sheet,
        pd.DataFrame({"feature": features, "gene": names[gene_of]}),
        tuple(gene_sets.names[chosen[:planted]]),
        {case: frozenset(names[own]) for case, own in disturbed.items()},
        subtype_of,
    )


def _gene_names(gene_sets: GeneSets, count: int, random: np.random.Generator) -> pd.Index:
    """Well-annotated genes first, as on a real array."""
    popularity = gene_sets.members.sum(axis=0) * random.uniform(0.2, 1, len(gene_sets.genes))
    known = gene_sets.genes[np.argsort(-popularity, kind="stable")[:count]]
    return pd.Index([*known, *(f"SIM{number}" for number in range(count - len(known)))])


def _visits(pairs: int, samples: int, random: np.random.Generator) -> pd.DataFrame:
    counts = 3 + random.multinomial(samples - 6 * pairs, random.dirichlet(np.full(2 * pairs, 30.0)))
    rows = []
    for pair in range(pairs):
        start, span = random.uniform(12, 40), random.uniform(100, 160)
        event = round(start + span * random.uniform(0.45, 0.8), 1)
        for group, count in zip((CASE, CONTROL), counts[2 * pair : 2 * pair + 2], strict=True):
            subject = f"{group}{pair + 1:02d}"
            times = start + span * (np.arange(count) + random.uniform(0.1, 0.9, count)) / count
            rows += [
                (
                    f"{subject}_{visit + 1:02d}",
                    subject,
                    group,
                    round(time, 1),
                    f"P{pair + 1}",
                    event if group == CASE else np.nan,
                )
                for visit, time in enumerate(times)
            ]
    return pd.DataFrame(rows, columns=["sample", "subject", "group", "time", "pair", "event_time"])


def _healthy(
    sheet: pd.DataFrame, module: Ints, loading: Floats, baseline_sd: float, random: np.random.Generator
) -> Floats:
    """(samples, genes): a trend with age that all share, personal baselines, and each module's own drift."""
    times, genes = sheet["time"].to_numpy()[:, None], len(module)
    subject, subjects = pd.factorize(sheet["subject"])
    values = random.normal(0, 0.2, genes) * np.sin(times / 60 + random.uniform(0, 2 * np.pi, genes))
    values += (random.standard_normal((len(subjects), genes)) * baseline_sd * random.lognormal(0, 0.5, genes))[subject]
    lasting, swing, phase = random.standard_normal((3, len(subjects), _MODULES))[:, subject]
    drift = 0.7 * lasting + 0.7 * swing * np.sin(times / 30 + 3 * phase) + 0.5 * random.standard_normal(lasting.shape)
    healthy: Floats = values + drift[:, module] * loading
    return healthy


def _disturb(
    values: Floats,
    sheet: pd.DataFrame,
    sets_of: dict[str, list[Ints]],
    share: float,
    heterogeneity: float,
    effect: float,
    random: np.random.Generator,
) -> dict[str, Ints]:
    """Add the disease to `values`: a change that sets in during the year before the event."""
    common_rank, common_sign = random.random(values.shape[1]), random.choice([-1, 1], values.shape[1])
    disturbed = {}
    for case, visits in sheet[sheet["group"] == CASE].groupby("subject"):
        own = random.random(values.shape[1]) < heterogeneity
        rank = np.where(own, random.random(values.shape[1]), common_rank)
        sign = np.where(own, random.choice([-1, 1], values.shape[1]), common_sign)
        hit = np.unique(
            [g for genes in sets_of[str(case)] for g in genes[np.argsort(rank[genes])[: round(share * len(genes))]]]
        ).astype(int)
        onset = 1 / (1 + np.exp(-(visits["time"] - visits["event_time"] + 26).to_numpy() / 10))
        values[np.ix_(visits.index.to_numpy(), hit)] += np.outer(
            onset, effect * sign[hit] * random.uniform(0.7, 1.3, len(hit))
        )
        disturbed[str(case)] = hit
    return disturbed

"""TcGSA on a study: the cached fits and their tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.errors import InputError, counted
from persgp_core.method_settings import TcgsaSettings
from persgp_core.methods.mixed.cohort import Cohort, cohort_of, with_all_groups
from persgp_core.methods.mixed.model import MixedModel, mixture_p
from persgp_core.methods.representatives import brightest_features
from persgp_core.methods.tcgsa.models import Hypotheses, hypotheses, trend_basis
from persgp_core.methods.tcgsa.permutation import score_test, smallest_p
from persgp_core.methods.tcgsa.trends import trend_labels
from persgp_core.runtime.arrays import Floats, Ints
from persgp_core.runtime.cache import Arrays
from persgp_core.runtime.statistics import false_discovery_rates
from persgp_core.runtime.work import in_parallel, part_of
from persgp_core.study.genes import Background

LEVEL = 0.05


@dataclass(frozen=True, eq=False)
class Tcgsa:
    """Uses `analysis.settings.tcgsa`. Each gene enters through its brightest feature."""

    analysis: Analysis

    @property
    def settings(self) -> TcgsaSettings:
        return self.analysis.settings.tcgsa

    @cached_property
    def _wide(self) -> Analysis:
        return with_all_groups(self.analysis)

    @cached_property
    def cohort(self) -> Cohort:
        cohort = cohort_of(self._wide.study, self.settings.groups)
        if len(cohort.groups) > 1:
            cohort.refuse_lone_subjects("The one-group test still works: choose a single group (--group LABEL).")
        elif self.settings.model == "2":
            raise InputError("Model 2 compares groups, and there is only one. Use model 1 or 1bis.")
        if len(cohort.times) == len(cohort.segments) - 1:
            raise InputError(
                "Every subject has one sample, and TcGSA needs repeated ones. LMMS without subject terms can fit this."
            )
        return cohort

    @cached_property
    def _basis(self) -> Callable[[Floats], Floats]:
        return trend_basis(self.cohort, self.settings.trend)

    @cached_property
    def _hypotheses(self) -> Hypotheses:
        return hypotheses(self.settings, self._basis(self.cohort.times), self.cohort.subject_of, self.cohort.in_group)

    @cached_property
    def _data(self) -> tuple[Background, Floats]:
        """The sets, and their genes' values."""

        def prepare() -> tuple[Background, Floats]:
            values = self.cohort.values()
            varies = np.fmax.reduce(values, axis=1) - np.fmin.reduce(values, axis=1) > 1e-10
            genes = self._wide.gene_map(
                brightest_features(self._wide) & varies & ((~np.isnan(values)).sum(axis=1) >= 3)
            )
            return Background.of(genes, self.analysis.gene_sets, self.settings.smallest, self.settings.largest), values[
                genes.features
            ]

        return self.analysis.cache.remember(("tcgsa data", self._inputs), prepare)

    @property
    def _inputs(self) -> tuple[object, ...]:
        return self.cohort.study, self.analysis.gene_sets, self.settings

    @property
    def _fits(self) -> Arrays:
        def compute() -> Arrays:
            (background, values), models = self._data, self._hypotheses
            with part_of("Fitting the sets", 0, 0.3):
                null = models.null.fit(values, background.members)
            with part_of("Fitting the sets", 0.3, 1):
                fits = models.alternative.fit(values, background.members, [(models.null, null)])
            return {
                "null": null.deviance,
                "alternative": fits.deviance,
                "converged": null.converged & fits.converged,
                "x": fits.x.to_numpy(),
                "effects": fits.effects,
            }

        return self.analysis.cache.store(("tcgsa", self._inputs), compute)

    def pathways(self) -> pd.DataFrame:
        """By pathway, highest likelihood ratio first: size, lr, p, fdr (Benjamini-Yekutieli), converged, p_mixture,
        and the two deviances. As published, p is p_mixture.
        """
        (background, values), fits, seed = self._data, self._fits, self.analysis.settings.seed
        ratio = np.maximum(fits["null"] - fits["alternative"], 0)  # the fit starts at the null, so only rounding is cut
        p = by_mixture = mixture_p(ratio, self._hypotheses.fixed, self._hypotheses.variances)
        if not self.settings.as_published:
            p = self.analysis.cache.store_array(
                ("tcgsa p", self._inputs, seed),
                lambda: score_test(background.members, values, self._basis(self.cohort.times), self.cohort, seed),
            )
        columns = {
            "size": background.sizes,
            "lr": ratio,
            "p": p,
            "fdr": false_discovery_rates(p, "by"),
            "converged": fits["converged"],
        }
        table = pd.DataFrame(
            columns | {"p_mixture": by_mixture, "deviance_null": fits["null"], "deviance": fits["alternative"]},
            background.sets,
        )
        return table.sort_values("lr", ascending=False, kind="stable")

    def hits(self) -> pd.DataFrame:
        table = self.pathways()
        return table[table["fdr"] <= LEVEL]

    @cached_property
    def _on_grid(self) -> MixedModel:
        """The alternative model's design, for every subject at every time of the grid."""
        cohort, grid = self.cohort, self.cohort.grid
        subject_of = np.repeat(np.arange(len(cohort.segments) - 1), len(grid))
        basis = np.tile(self._basis(grid), (len(cohort.segments) - 1, 1))
        return hypotheses(self.settings, basis, subject_of, cohort.in_group[cohort.segments[subject_of]]).alternative

    def _predicted(self, pathway: str, fits: Arrays) -> tuple[Ints, Floats]:
        """The set's genes, and their fitted values as (genes, subjects, times), random effects included."""
        background, values = self._data
        genes, row = background.genes_in(pathway), background.sets.get_loc(pathway)
        shared = fits["effects"][row]
        own = self._hypotheses.alternative.unit_effects(values[genes], fits["x"][row], shared)
        predicted = shared[-1] + self._on_grid.shared_design @ shared[:-1] + own @ self._on_grid.unit_design.T
        return genes, predicted.reshape(len(genes), -1, len(self.cohort.grid))

    def predicted(self, pathway: str) -> pd.DataFrame:
        """By gene, subject and time: group, predicted."""
        genes, predicted = self._predicted(pathway, self._fits)
        groups = self.cohort.samples.groupby("subject", sort=False)["group"].first()
        index = pd.MultiIndex.from_product(
            [self._data[0].genes.names[genes], groups.index, self.cohort.grid], names=["gene", "subject", "time"]
        )
        return pd.DataFrame(
            {"group": groups[index.get_level_values("subject")].to_numpy(), "predicted": predicted.ravel()}, index
        )

    @property
    def contrasts(self) -> list[str]:
        *others, last = self.cohort.groups
        return [f"{group} minus {last}" for group in others] or [last]

    def _profiles(self, pathway: str, fits: Arrays) -> tuple[Ints, Floats, Ints]:
        """The genes, their standardised median profiles as (genes, contrasts, times), and their trends."""
        genes, predicted = self._predicted(pathway, fits)
        medians = []
        for members in self.cohort.in_group[self.cohort.segments[:-1]].T:
            own = predicted[:, members] - predicted[:, members].mean(axis=(1, 2), keepdims=True)
            medians.append(np.median(own, axis=1) / np.maximum(own.std(axis=(1, 2), ddof=1), 1e-9)[:, None])
        profiles = np.stack([own - medians[-1] for own in medians[:-1]] or medians, axis=1)
        return genes, profiles, trend_labels(profiles.reshape(len(genes), -1), self.analysis.settings.seed) + 1

    def gene_profiles(self, pathway: str) -> pd.DataFrame:
        """By gene, contrast and time: value (the standardised median over subjects) and trend."""
        genes, profiles, labels = self._profiles(pathway, self._fits)
        index = pd.MultiIndex.from_product(
            [self._data[0].genes.names[genes], self.contrasts, self.cohort.grid], names=["gene", "contrast", "time"]
        )
        return pd.DataFrame({"value": profiles.ravel(), "trend": labels.repeat(profiles[0].size)}, index)

    def genes_by_change(self, pathway: str) -> list[str]:
        """The set's genes, those whose fitted profile moves most first."""
        genes, profiles, _ = self._profiles(pathway, self._fits)
        change = np.ptp(profiles, axis=-1).max(axis=-1)
        return list(self._data[0].genes.names[genes[np.argsort(-change, kind="stable")]])

    def trends(self, pathways: Sequence[str] | None = None) -> pd.DataFrame:
        """pathway, trend, genes, contrast, time, value: each trend's median profile. By default, of the hits."""
        chosen, grid = list(self.hits().index if pathways is None else pathways), self.cohort.grid
        fits = self._fits

        def summarise(index: int) -> Floats:
            _, profiles, labels = self._profiles(chosen[index], fits)
            return np.array(
                [
                    [index, trend, (labels == trend).sum(), *np.median(profiles[labels == trend], axis=0).ravel()]
                    for trend in np.unique(labels)
                ]
            )

        def compute() -> Floats:
            empty = np.empty((0, 3 + len(self.contrasts) * len(grid)))
            return np.concatenate([empty, *in_parallel("Finding trends", summarise, range(len(chosen)))])

        rows = self.analysis.cache.store_array(
            ("tcgsa trends", self._inputs, chosen, self.analysis.settings.seed), compute
        )
        index, trend, genes = rows[:, :3].astype(int).repeat(rows.shape[1] - 3, axis=0).T
        places = {
            "contrast": np.tile(np.repeat(self.contrasts, len(grid)), len(rows)),
            "time": np.tile(grid, len(rows) * len(self.contrasts)),
        }
        return pd.DataFrame(
            {
                "pathway": pd.Index(chosen, dtype="str")[index],
                "trend": trend,
                "genes": genes,
                **places,
                "value": rows[:, 3:].ravel(),
            }
        )

    def notes(self) -> list[str]:
        notes, sets = list(self.cohort.notes), len(self._data[0].sets)
        if left_out := len(self._wide.gene_map().names) - len(self._data[1]):
            notes.append(f"Left out genes that are constant or have under 3 values: {left_out:,}.")
        if failed := int((~self._fits["converged"]).sum()):
            notes.append(f"{counted(failed, 'fit')} did not converge; see the column converged.")
        floor = smallest_p(self.cohort)
        if not self.settings.as_published and (needed := floor * sets * (1 / np.arange(1, sets + 1)).sum() / LEVEL) > 1:
            reach = (
                "no set can reach FDR 0.05"
                if needed > sets
                else f"FDR 0.05 needs {int(np.ceil(needed)):,} sets at that limit"
            )
            notes.append(
                f"With this design, permutations allow no p under {floor:.2g}, so {reach}. "
                "Fewer sets or more subjects would help."
            )
        return notes

"""TcGSA on a study: the cached fits and their tables."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.errors import InputError, counted
from persgp_core.methods.base import MethodRun, representatives
from persgp_core.methods.mixed.cohort import Cohort, cohort_of, with_all_groups
from persgp_core.methods.mixed.model import MixedModel, mixture_p
from persgp_core.methods.tcgsa.models import Hypotheses, hypotheses, trend_basis
from persgp_core.methods.tcgsa.permutation import score_test, smallest_p
from persgp_core.methods.tcgsa.trends import trend_labels
from persgp_core.pathways.hits import PAPER, passing
from persgp_core.runtime.arrays import Floats, Ints
from persgp_core.runtime.cache import Arrays
from persgp_core.runtime.statistics import false_discovery_rates
from persgp_core.runtime.steps import step, stored_step
from persgp_core.runtime.work import in_parallel, part_of
from persgp_core.settings import TcgsaSettings
from persgp_core.study.genes import Background

LEVEL = 0.05


class Tcgsa(MethodRun):
    """Each gene enters through its brightest feature.

    Args:
        analysis: The study. Of its settings, `tcgsa`, `seed` and `min_size` are used.
    """

    key = "tcgsa"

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

    @step
    def _data(self) -> tuple[Background, Floats]:
        """The sets, and their genes' values."""
        values = self.cohort.values()
        varies = np.fmax.reduce(values, axis=1) - np.fmin.reduce(values, axis=1) > 1e-10
        genes = self._wide.gene_map(representatives(self._wide) & varies & ((~np.isnan(values)).sum(axis=1) >= 3))
        background = Background.of(genes, self._wide.study_sets, self.settings.smallest, self.settings.largest)
        return background, values[genes.features]

    @cached_property
    def _background(self) -> Background:
        background, _ = self._data()
        return background

    @stored_step
    def _fits(self) -> Arrays:
        (background, values), models = self._data(), self._hypotheses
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

    @stored_step
    def _permutation_p(self) -> Floats:
        (background, values), seed = self._data(), self.analysis.settings.seed
        return score_test(background.members, values, self._basis(self.cohort.times), self.cohort, seed)

    def pathways(self) -> pd.DataFrame:
        """By pathway, highest likelihood ratio first: size, lr, p, fdr (Benjamini-Yekutieli), converged, p_mixture,
        and the two deviances. As published, p is p_mixture.
        """
        background, fits = self._background, self._fits()
        ratio = np.maximum(fits["null"] - fits["alternative"], 0)  # the fit starts at the null, so only rounding is cut
        p = by_mixture = mixture_p(ratio, self._hypotheses.fixed, self._hypotheses.variances)
        if not self.settings.as_published:
            p = self._permutation_p()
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
        return table[passing(table, PAPER, LEVEL)]

    @cached_property
    def _on_grid(self) -> MixedModel:
        """The alternative model's design, for every subject at every time of the grid."""
        cohort, grid = self.cohort, self.cohort.grid
        subject_of = np.repeat(np.arange(len(cohort.segments) - 1), len(grid))
        basis = np.tile(self._basis(grid), (len(cohort.segments) - 1, 1))
        return hypotheses(self.settings, basis, subject_of, cohort.in_group[cohort.segments[subject_of]]).alternative

    def _predicted(self, pathway: str, fits: Arrays) -> tuple[Ints, Floats]:
        """The set's genes, and their fitted values as (genes, subjects, times), random effects included."""
        background, values = self._data()
        genes, row = background.genes_in(pathway), background.sets.get_loc(pathway)
        shared = fits["effects"][row]
        own = self._hypotheses.alternative.unit_effects(values[genes], fits["x"][row], shared)
        predicted = shared[-1] + self._on_grid.shared_design @ shared[:-1] + own @ self._on_grid.unit_design.T
        return genes, predicted.reshape(len(genes), -1, len(self.cohort.grid))

    def predicted(self, pathway: str) -> pd.DataFrame:
        """By gene, subject and time: group, predicted."""
        genes, predicted = self._predicted(pathway, self._fits())
        groups = self.cohort.samples.groupby("subject", sort=False)["group"].first()
        index = pd.MultiIndex.from_product(
            [self._background.genes.names[genes], groups.index, self.cohort.grid], names=["gene", "subject", "time"]
        )
        return pd.DataFrame(
            {"group": groups[index.get_level_values("subject")].to_numpy(), "predicted": predicted.ravel()}, index
        )

    @property
    def contrasts(self) -> list[str]:
        *others, last = self.cohort.groups
        return [f"{group} minus {last}" for group in others] or [last]

    def _profiles(self, pathway: str, fits: Arrays) -> tuple[Ints, Floats]:
        """The genes, and their standardised median profiles as (genes, contrasts, times)."""
        genes, predicted = self._predicted(pathway, fits)
        medians = []
        for members in self.cohort.in_group[self.cohort.segments[:-1]].T:
            own = predicted[:, members] - predicted[:, members].mean(axis=(1, 2), keepdims=True)
            medians.append(np.median(own, axis=1) / np.maximum(own.std(axis=(1, 2), ddof=1), 1e-9)[:, None])
        return genes, np.stack([own - medians[-1] for own in medians[:-1]] or medians, axis=1)

    def _trends_of(self, profiles: Floats) -> Ints:
        return trend_labels(profiles.reshape(len(profiles), -1), self.analysis.settings.seed) + 1

    def gene_profiles(self, pathway: str) -> pd.DataFrame:
        """By gene, contrast and time: value (the standardised median over subjects) and trend."""
        genes, profiles = self._profiles(pathway, self._fits())
        labels = self._trends_of(profiles)
        index = pd.MultiIndex.from_product(
            [self._background.genes.names[genes], self.contrasts, self.cohort.grid], names=["gene", "contrast", "time"]
        )
        return pd.DataFrame({"value": profiles.ravel(), "trend": labels.repeat(profiles[0].size)}, index)

    def genes_by_change(self, pathway: str) -> list[str]:
        """The set's genes, those whose fitted profile moves most first."""
        genes, profiles = self._profiles(pathway, self._fits())
        change = np.ptp(profiles, axis=-1).max(axis=-1)
        return list(self._background.genes.names[genes[np.argsort(-change, kind="stable")]])

    def trends(self, pathways: Sequence[str] | None = None) -> pd.DataFrame:
        """pathway, trend, genes, contrast, time, value: each trend's median profile. By default, of the hits."""
        chosen, grid = list(self.hits().index if pathways is None else pathways), self.cohort.grid
        found = self._median_trends(chosen)
        count, each = len(found["set"]), len(self.contrasts) * len(grid)
        columns = {
            "pathway": pd.Index(chosen, dtype="str")[found["set"].astype(int)].repeat(each),
            "trend": found["trend"].astype(int).repeat(each),
            "genes": found["genes"].astype(int).repeat(each),
            "contrast": np.tile(np.repeat(self.contrasts, len(grid)), count),
            "time": np.tile(grid, count * len(self.contrasts)),
            "value": found["median"].ravel(),
        }
        return pd.DataFrame(columns)

    @stored_step
    def _median_trends(self, pathways: list[str]) -> Arrays:
        """Per trend: set (its position), trend, genes, median."""
        fits = self._fits()

        def summarise(position: int) -> list[dict[str, object]]:
            _, profiles = self._profiles(pathways[position], fits)
            labels = self._trends_of(profiles)
            members = {trend: profiles[labels == trend] for trend in np.unique(labels)}
            return [
                {"set": position, "trend": trend, "genes": len(own), "median": np.median(own, axis=0)}
                for trend, own in members.items()
            ]

        rows = [row for own in in_parallel("Finding trends", summarise, range(len(pathways))) for row in own]
        return {name: np.array([row[name] for row in rows]) for name in ("set", "trend", "genes", "median")}

    def notes(self) -> list[str]:
        notes, sets = list(self.cohort.notes), len(self._background.sets)
        if left_out := len(self._wide.gene_map().names) - len(self._background.genes.names):
            notes.append(f"Left out genes that are constant or have under 3 values: {left_out:,}.")
        if failed := int((~self._fits()["converged"]).sum()):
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

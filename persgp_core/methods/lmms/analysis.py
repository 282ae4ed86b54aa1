"""LMMS on a study: the cached steps and their tables."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.errors import InputError, counted, listing
from persgp_core.methods.base import MethodRun
from persgp_core.methods.lmms import differential, noise
from persgp_core.methods.lmms.clustering import CANDIDATES, COUNTS, all_clusterings
from persgp_core.methods.lmms.curves import fit_curves
from persgp_core.methods.lmms.effects import effect_sizes
from persgp_core.methods.mixed.cohort import Cohort, cohort_of, with_all_groups
from persgp_core.pathways.fisher import over_representation
from persgp_core.runtime.arrays import Bools, Floats, Ints, means_by
from persgp_core.runtime.cache import Arrays, Cache
from persgp_core.runtime.statistics import false_discovery_rates
from persgp_core.runtime.steps import step, stored_step
from persgp_core.runtime.work import in_turn
from persgp_core.settings import LmmsSettings
from persgp_core.study.genes import features_named

LEVEL = 0.05
_FEWEST_VALUES = 4
_FEWEST_TIMES = 3


@dataclass(frozen=True)
class Clustering:
    profiles: pd.DataFrame  # features x times, standardised
    labels: "pd.Series[int]"  # by feature, from 1 for the largest cluster
    algorithm: str
    dunn: "pd.Series[float]"  # by algorithm and number of clusters


class Lmms(MethodRun):
    """The filter decides what is clustered; every feature is fitted and tested.

    Args:
        analysis: The study. Of its settings, `lmms`, `seed` and `min_size` are used.
    """

    key = "lmms"

    @property
    def settings(self) -> LmmsSettings:
        return self.analysis.settings.lmms

    @cached_property
    def _wide(self) -> Analysis:
        return with_all_groups(self.analysis)

    @cached_property
    def cohort(self) -> Cohort:
        cohort = cohort_of(self._wide.study, self.settings.groups)
        if short := [group for group in cohort.groups if len(cohort.only(group).grid) < _FEWEST_TIMES]:
            raise InputError(
                f"A spline needs {_FEWEST_TIMES} times, and the group {listing(short)} has 2. "
                "TcGSA's linear trend works with 2."
            )
        return cohort

    def _ratios(self, group: str) -> pd.DataFrame:
        return _noise_ratios(self.cache, self.cohort.only(group))

    def _reasons(self, group: str) -> "pd.Series[str]":
        """Why a feature cannot be fitted in a group; '' if it can."""
        ratios, samples = self._ratios(group), len(self.cohort.only(group).columns)
        reasons = {
            "over half missing": ratios["missing"] > noise.MOST_MISSING,
            f"under {_FEWEST_VALUES} values": (1 - ratios["missing"]) * samples < _FEWEST_VALUES - 0.5,
            "constant": ratios[["r_t", "r_i"]].isna().all(axis=1),
        }
        return pd.Series(np.select(list(reasons.values()), list(reasons), ""), ratios.index, dtype="str")

    def _fittable(self, *groups: str) -> Ints:
        return np.flatnonzero(np.all([self._reasons(group) == "" for group in groups], axis=0))

    def _informative(self, group: str) -> Bools:
        ratios, settings, seed = self._ratios(group), self.settings, self.analysis.settings.seed
        passing = np.ones(len(ratios), dtype=bool)
        if settings.filter == "mixture":
            passing = _in_low_cluster(self.cache, self.cohort.only(group), seed)
        elif settings.filter == "cut-offs":
            passing = ~((ratios["r_t"] > settings.most_r_t) | (ratios["r_i"] > settings.most_r_i)).to_numpy()
        return np.asarray(passing & (self._reasons(group) == "").to_numpy())

    def _by_group(self, table: Callable[[str], pd.DataFrame]) -> pd.DataFrame:
        tables = in_turn("LMMS, group by group", table, self.cohort.groups)
        return pd.concat(tables, keys=self.cohort.groups, names=["group"]).swaplevel(0, 1)

    def filter(self) -> pd.DataFrame:
        """By feature and group: r_t, r_i, missing, fold_change, informative, and kept (informative anywhere)."""
        kept = np.any([self._informative(group) for group in self.cohort.groups], axis=0)
        return self._by_group(lambda group: self._ratios(group).assign(informative=self._informative(group), kept=kept))

    def _curves(self, group: str) -> Arrays:
        cohort, published = self.cohort.only(group), self.settings.as_published
        if not len(features := self._fittable(group)):
            raise InputError(
                f"No feature can be fitted in the group {group}: {listing(self._reasons(group).unique())}. "
                "Leave the group out."
            )
        return _fitted_curves(self.cache, cohort, features, published)

    def models(self) -> pd.DataFrame:
        """By feature and group: model (0 to 3), converged, the four REML log likelihoods, or why there is no fit."""

        def table(group: str) -> pd.DataFrame:
            fits, features = self._curves(group), self.cohort.study.features
            columns = {"model": pd.array(fits["model"], "Int64"), "converged": pd.array(fits["converged"], "boolean")}
            fitted = pd.DataFrame(
                columns | {f"reml{number}": own for number, own in enumerate(fits["reml"].T)},
                features[self._fittable(group)],
            )
            return fitted.reindex(features).assign(not_fitted=self._reasons(group))

        return self._by_group(table)

    def profiles(self, group: str, kind: str = "curves") -> pd.DataFrame:
        """Features x times: the fitted curves, their derivatives, or the plain means at each time."""
        cohort, features = self.cohort.only(group), self._fittable(group)
        if kind == "means":
            when = noise.occasions(cohort)
            values, times = means_by(cohort.values(features), when), means_by(cohort.times[None], when)[0]
        else:
            values, times = self._curves(group)[kind.removesuffix("s")], cohort.grid
        return pd.DataFrame(values, cohort.study.features[features], pd.Index(times, name="time"))

    def curves(self) -> pd.DataFrame:
        """By feature and group: time, fitted, derivative."""

        def table(group: str) -> pd.DataFrame:
            fitted, derivative = self.profiles(group), self.profiles(group, "derivatives")
            columns = {
                "time": np.tile(fitted.columns, len(fitted)),
                "fitted": fitted.to_numpy().ravel(),
                "derivative": derivative.to_numpy().ravel(),
            }
            return pd.DataFrame(columns, fitted.index.repeat(fitted.shape[1]))

        return self._by_group(table)

    def tests(self) -> pd.DataFrame:
        """By feature: p_ and fdr_ of time, group and group_time; converged; log likelihoods; and effect sizes."""
        cohort, settings = self.cohort, self.settings
        if len(cohort.groups) > 1:
            cohort.refuse_lone_subjects("The one-group time test still works: choose a single group (--group LABEL).")
        if not len(features := self._fittable(*cohort.groups)):
            raise InputError("No feature can be fitted in every group. Choose fewer groups.")

        fits = _fitted_tests(self.cache, cohort, features, settings.as_published, settings.subject_terms)
        done = [test for test in differential.TESTS if f"p_{test}" in fits]
        p = {test: fits.get(f"p_{test}", np.full(len(features), np.nan)) for test in differential.TESTS}
        columns = {f"p_{test}": own for test, own in p.items()} | {
            f"fdr_{test}": false_discovery_rates(own) for test, own in p.items()
        }
        table = pd.DataFrame(columns, cohort.study.features[features])
        table["converged"] = pd.array(np.all([fits[f"converged_{test}"] for test in done], axis=0), "boolean")
        for test in done:
            table[[f"loglik_{test}_null", f"loglik_{test}"]] = fits[f"loglik_{test}"]
        table = table.reindex(cohort.study.features).assign(gene=self._wide.feature_genes.array)
        return table.join(effect_sizes(cohort))

    def clustering(self, group: str, kind: str | None = None) -> Clustering:
        """Of the kept features' shapes: the candidate with the highest Dunn index, unless the settings fix it."""
        kind, seed, settings = kind or self.settings.cluster_on, self.analysis.settings.seed, self.settings
        kept = np.any([self._informative(own) for own in self.cohort.groups], axis=0)
        profiles = self.profiles(group, kind)[kept[self._fittable(group)]].dropna()
        # A derivative's sign is its meaning, so it is scaled but not centred.
        values: Floats = profiles.to_numpy() - (
            0 if kind == "derivatives" else profiles.to_numpy().mean(axis=1, keepdims=True)
        )
        size = np.sqrt((values**2).mean(axis=1))
        profiles = pd.DataFrame(values / np.maximum(size, 1e-300)[:, None], profiles.index, profiles.columns)[
            size > 1e-12
        ]
        if len(profiles) <= COUNTS[-1]:
            raise InputError(
                f"Only {counted(len(profiles), 'feature')} of the group {group} passed the filter, "
                "too few to cluster. Loosen it."
            )
        found = _clusterings(self.cache, profiles.to_numpy(), seed)
        dunn = pd.Series(found["dunn"], CANDIDATES, name="dunn")
        allowed = [
            settings.algorithm in (None, algorithm) and settings.clusters in (None, count)
            for algorithm, count in CANDIDATES
        ]
        best = int(np.argmax(np.where(allowed, np.nan_to_num(found["dunn"], nan=-1), -2)))
        return Clustering(
            profiles,
            pd.Series(found["labels"][:, best].astype(int) + 1, profiles.index, name="cluster"),
            str(CANDIDATES[best][0]),
            dunn,
        )

    def dunn_table(self, group: str) -> pd.DataFrame:
        """By profiles, algorithm and clusters: the chosen profiles beside the baseline of plain means."""
        kinds = dict.fromkeys([self.settings.cluster_on, "means"])
        return pd.concat({kind: self.clustering(group, kind).dunn for kind in kinds}, names=["profiles"]).to_frame()

    def feature_named(self, name: str, ranked: pd.Index) -> str:
        """The first in `ranked` among the features of a gene."""
        return str(
            ranked[
                ranked.isin(self.cohort.study.features[features_named(name, self.cohort.study, self._wide.gene_map())])
            ][0]
        )

    def cluster_pathways(self, group: str) -> pd.DataFrame:
        """By cluster and pathway: the hypergeometric test against all genes fitted in the group."""
        labels, features = self.clustering(group).labels, self.cohort.study.features
        tables = {
            cluster: self._enriched(features.isin(own), self._fittable(group))
            for cluster, own in labels.groupby(labels).groups.items()
        }
        return pd.concat(tables, names=["cluster"])

    def pathways(self) -> pd.DataFrame:
        """Fisher tests of the genes that pass `pathway_test` at FDR 0.05."""
        chosen, several = self.settings.pathway_test, len(self.cohort.groups) > 1
        if chosen in ("group", "group_time") and not several:
            raise InputError("One group cannot differ from another. Choose more groups, or the test of time.")
        names = [chosen] if chosen else ["group", "group_time"] if several else ["time"]
        fdr = self.tests()[[f"fdr_{name}" for name in names]].min(axis=1).to_numpy()
        return self._enriched(fdr <= LEVEL, np.flatnonzero(~np.isnan(fdr)))

    def _enriched(self, called: Bools, tested: Ints) -> pd.DataFrame:
        background = self._wide.sets_within(self._wide.gene_map(np.isin(np.arange(len(called)), tested)))
        return over_representation(background, background.genes.largest(called.astype(float)) > 0)

    def notes(self) -> list[str]:
        notes = list(self.cohort.notes)
        for group in self.cohort.groups:
            if len(counts := self._reasons(group).value_counts().drop("", errors="ignore")):
                notes.append(
                    f"Not fitted in the group {group}: "
                    f"{listing(f'{count:,} {reason}' for reason, count in counts.items())}."
                )
        if any(
            noise.occasions(own).max() + 1 < len(np.unique(own.times))
            for own in map(self.cohort.only, self.cohort.groups)
        ):
            notes.append("Subjects do not share their times, so the filter and the means bin like times together.")
        return notes


@step
def _noise_ratios(cache: Cache, cohort: Cohort) -> pd.DataFrame:
    return noise.noise_ratios(cohort)


@stored_step
def _in_low_cluster(cache: Cache, cohort: Cohort, seed: int) -> Bools:
    return noise.in_low_cluster(_noise_ratios(cache, cohort), seed)


@stored_step
def _fitted_curves(cache: Cache, cohort: Cohort, features: Ints, as_published: bool) -> Arrays:
    return fit_curves(cohort, cohort.values(features), as_published)


@stored_step
def _fitted_tests(cache: Cache, cohort: Cohort, features: Ints, as_published: bool, subject_terms: str) -> Arrays:
    test = differential.published_tests if as_published else differential.nested_tests
    tests = partial(test, cohort, cohort.values(features))
    if subject_terms == "auto":
        return differential.with_chosen_terms(tests)
    # With one subject, its level and slope are the population's.
    return tests(differential.SUBJECT_TERMS[subject_terms] if cohort.subject_of.max() else 0)


@stored_step
def _clusterings(cache: Cache, profiles: Floats, seed: int) -> Arrays:
    labels, dunn = all_clusterings(profiles, seed)
    return {"labels": labels, "dunn": dunn}

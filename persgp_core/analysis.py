"""The front for the cached steps from a study to its pathways. Pages, command line and Python users all call it."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from persgp_core.controls import tables
from persgp_core.controls.participants import Participants, People, participants, people_of
from persgp_core.controls.verdicts import why_too_few
from persgp_core.errors import InputError
from persgp_core.gp import pair_scores
from persgp_core.gp.comparison import Comparison
from persgp_core.gp.scorer import Scorer
from persgp_core.gp.threshold import DerivedThreshold
from persgp_core.pathways.calls import GeneCalls, gene_calls
from persgp_core.pathways.enrichment import PaperTest, paired_means
from persgp_core.pathways.hits import CONTROLS, PAPER, Test, joined, passing, with_status
from persgp_core.pathways.permutation import Budget
from persgp_core.reading.choices import Pair
from persgp_core.reading.gene_set_files import load_gene_sets
from persgp_core.reading.gene_sets import GeneSets
from persgp_core.runtime.arrays import Bools
from persgp_core.runtime.cache import Cache
from persgp_core.runtime.digest import digest
from persgp_core.settings import TIME_COURSE, Settings, Window
from persgp_core.study import genes, windows
from persgp_core.study.genes import Background, GeneMap
from persgp_core.study.length_scale import length_scale_of
from persgp_core.study.records import Study
from persgp_core.study.set_members import gene_of_features, sets_for


@dataclass(frozen=True, eq=False)
class Analysis:
    """A study under given settings. Its methods take a `Window`, or None for the whole time course.

    Args:
        study: From `load_study`.
        gene_sets: By default, Hallmark and Reactome.
        settings: Thresholds, windows and the rest.
        cache: By default, in memory only.
        scanned: Windows that will all be asked for, and so are fitted together.
    """

    study: Study
    gene_sets: GeneSets = field(default_factory=load_gene_sets)
    settings: Settings = field(default_factory=Settings)
    cache: Cache = field(default_factory=Cache)
    scanned: tuple[Window, ...] = ()

    def with_settings(self, **changes: Any) -> "Analysis":
        """Another analysis that shares this one's cache. `changes` are fields of `Settings`."""
        return replace(self, settings=replace(self.settings, **changes))

    @cached_property
    def digest(self) -> str:
        return digest(self.study, self.gene_sets, self.settings, self.scanned)

    @property
    def windows(self) -> dict[str, Window | None]:
        """The time course and the windows, by name."""
        return {self.name_of(window): window for window in (None, *self.settings.windows)}

    def name_of(self, window: Window | None) -> str:
        return TIME_COURSE if window is None else window.name(self.study.time_unit)

    @cached_property
    def length_scale(self) -> tuple[float, str]:
        """L, and the reason for it."""
        chosen = self.settings.priors.length_scale
        return length_scale_of(self.study.samples, self.study.time_unit) if chosen is None else (chosen, "you chose it")

    # Genes and sets

    @property
    def feature_genes(self) -> "pd.Series[str]":
        """Each feature's gene, in the order of the features."""
        return gene_of_features(self.cache, self.study.measurements, self.gene_sets)

    def gene_map(self, tested: Bools | None = None) -> GeneMap:
        """The genes of the tested features; by default, of all."""
        return genes.gene_map(self.cache, self.study.measurements, self.gene_sets, tested)

    @property
    def study_sets(self) -> GeneSets:
        """The gene sets, in the study's own names."""
        return sets_for(self.cache, self.study.measurements, self.gene_sets)

    def gene_named(self, name: str) -> str:
        """The study's gene that goes by this name, former name or id; for a feature with no gene, the feature."""
        feature = genes.features_named(name, self.study, self.gene_map())[0]
        return str(self.feature_genes.iloc[feature] or self.study.features[feature])

    def sets_within(self, tested: GeneMap) -> Background:
        return genes.sets_within(self.cache, tested, self.study_sets, self.settings.min_size)

    # The paper's method

    @cached_property
    def scorer(self) -> Scorer:
        priors = replace(self.settings.priors, length_scale=self.length_scale[0])
        return Scorer(self.cache, priors, self.settings.baseline, self.scanned or self.settings.windows)

    def pairs_in(self, window: Window | None = None) -> tuple[Pair, ...]:
        return windows.pairs_in(self.study, window)

    def pair_comparison(self, pair: Pair, window: Window | None = None) -> Comparison:
        return pair_scores.pair_comparison(self.study, pair, window)

    def scores(self, window: Window | None = None) -> pd.DataFrame:
        """Features x pairs: BF-scores, or KL-scores in a window. NaN where untested."""
        scores = pair_scores.pair_scores(self.scorer, self.study, window)
        return pd.DataFrame(scores.values, self.study.features, pd.Index([pair.name for pair in self.pairs_in(window)]))

    def derived_kl_threshold(self, window: Window) -> DerivedThreshold:
        return pair_scores.derived_threshold(self.scorer, self.study, window, self.settings.bf)

    def threshold(self, window: Window | None = None) -> float:
        """The score above which a gene is DE in a pair."""
        return self.settings.bf if window is None else self.settings.kl or self.derived_kl_threshold(window).value

    def calls(self, window: Window | None = None) -> GeneCalls:
        names = [pair.name for pair in self.pairs_in(window)]
        scores = pair_scores.pair_scores(self.scorer, self.study, window)
        return gene_calls(self.cache, self.study.measurements, self.gene_sets, scores, names, self.threshold(window))

    def de_genes(self, window: Window | None = None) -> pd.DataFrame:
        """Genes x pairs: True where DE."""
        calls = self.calls(window)
        return pd.DataFrame(calls.de, calls.genes.names, calls.pairs)

    def control_counts(self, window: Window | None = None) -> "pd.Series[int]":
        """By pair: the genes that are DE between its control and the next pair's."""
        calls, (names, scores) = self.calls(window), pair_scores.control_scores(self.scorer, self.study, window)
        return pd.Series(calls.genes.any(scores.de(calls.threshold)).sum(axis=0), pd.Index(names, name="pair"))

    def background(self, window: Window | None = None) -> Background:
        """The genes tested in at least one pair, and the sets cut to them."""
        return self.sets_within(self.calls(window).genes)

    def paper_test(self, window: Window | None = None) -> PaperTest:
        background, settings = self.background(window), self.settings
        budget = Budget.automatic(len(background.sets), settings.fdr, max(len(self.scanned), 1))
        if settings.permutations is not None:
            budget = Budget(settings.permutations)
        means = paired_means(self.cache, self.study)
        return PaperTest(self.cache, background, self.calls(window), means, settings.null, budget, settings.seed)

    def enrichment(self, window: Window | None = None) -> pd.DataFrame:
        """The paper's test of every set, best first: collection, size, score, z, p, fdr, genes."""
        return self.paper_test(window).table()

    # The test against controls

    def people(self, window: Window | None = None) -> People:
        """Everyone with a sample in the window, paired or not."""
        return people_of(self.cache, self.study, window, self.length_scale[0])

    def participants(self, window: Window | None = None) -> Participants:
        return participants(self.cache, self.study.measurements, self.people(window), self.gene_map())

    def against_controls(self, window: Window | None = None) -> pd.DataFrame:
        """The test against controls of every set, best first. It never waits for the paper's test."""
        if reason := why_too_few(self.people(window)):
            raise InputError(reason)
        taking_part, settings = self.participants(window), self.settings
        background = self.sets_within(taking_part.genes)
        table = tables.pathway_table(self.cache, taking_part, background, settings.bf, settings.seed)
        return with_status(table, settings.fdr)

    def specificity(self, window: Window | None = None) -> pd.DataFrame:
        """By pathway: only the p and the fdr of the test against controls."""
        return self.against_controls(window)[["specificity_p", "specificity_fdr"]].set_axis(["p", "fdr"], axis=1)

    def genes(self, window: Window | None = None) -> pd.DataFrame:
        """By gene, strongest first: feature, shared_bf, log2_difference, cases_beyond."""
        table = tables.gene_table(self.cache, self.participants(window), self.settings.bf)
        return table.sort_values("shared_bf", ascending=False, kind="stable")

    # Both tests

    def why_exploratory(self, window: Window | None = None) -> str | None:
        """Why the test against controls does not decide the hits, if it does not."""
        if not self.settings.specificity:
            return "The test against controls is turned off."
        return why_too_few(self.people(window))

    def deciding_test(self, window: Window | None = None) -> Test:
        return PAPER if self.why_exploratory(window) else CONTROLS

    def check_testable(self, window: Window | None = None) -> None:
        """Refuse a design that neither test can use."""
        windows.check_window(self.study, window)
        if reason := self.why_exploratory(window):
            try:
                self.pairs_in(window)
            except InputError as error:
                raise InputError(f"{reason} The paper's test cannot stand in: {error}") from None

    def pathways(self, window: Window | None = None) -> pd.DataFrame:
        """Every set with the columns of both tests, best first by the test that decides."""
        self.check_testable(window)
        if self.why_exploratory(window):
            return joined(None, self.enrichment(window), self.settings.fdr)
        against_controls, paper = self.against_controls(window), None
        with suppress(InputError):  # `caveats` says why
            paper = self.enrichment(window)
        return joined(against_controls, paper, self.settings.fdr)

    def listed(self, window: Window | None, test: Test) -> pd.DataFrame:
        """One test's ranking. The one against controls comes at once, without the paper's columns."""
        if test == PAPER:
            return self.pathways(window).loc[self.enrichment(window).index]
        if test != CONTROLS:
            raise InputError(f"There is no test {test!r}. Choose {CONTROLS} or {PAPER}.")
        if reason := self.why_exploratory(window):
            raise InputError(reason)
        return self.against_controls(window)

    def listed_hits(self, window: Window | None, test: Test) -> pd.DataFrame:
        table = self.listed(window, test)
        return table[passing(table, test, self.settings.fdr)]

    def hits(self, window: Window | None = None, test: Test | None = None) -> pd.DataFrame:
        """The rows of `pathways` that pass the test against controls.

        With `test="paper"`, or where that test cannot run, those that pass the paper's.
        """
        return self.pathways(window).loc[self.listed_hits(window, test or self.deciding_test(window)).index]

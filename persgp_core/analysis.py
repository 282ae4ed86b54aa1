"""The cached steps from a study to its pathways. Pages, command line and Python users all call these."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from persgp_core.controls import tables
from persgp_core.controls.participants import Participants, People, participants
from persgp_core.controls.verdicts import why_too_few
from persgp_core.errors import InputError, listing
from persgp_core.gp.comparison import Comparison, Side
from persgp_core.gp.priors import study_length_scale
from persgp_core.gp.scorer import Scorer, Scores
from persgp_core.gp.threshold import DerivedThreshold, derive_kl_threshold
from persgp_core.gp.windows import TIME_COURSE, Window
from persgp_core.pathways.enrichment import GeneCalls, null_of, pathway_table
from persgp_core.pathways.hits import CONTROLS, PAPER, Test, joined, passing, with_status
from persgp_core.pathways.permutation import PermutationResult, permutation_test
from persgp_core.reading.gene_set_files import load_gene_sets
from persgp_core.reading.gene_sets import GeneSets
from persgp_core.runtime.arrays import Bools, Floats, Ints, any_observed, observed_mean
from persgp_core.runtime.cache import Cache
from persgp_core.runtime.digest import digest
from persgp_core.runtime.work import in_turn
from persgp_core.settings import Settings
from persgp_core.study.genes import Background, GeneMap, gene_of_features
from persgp_core.study.records import Pair, Study


@dataclass(frozen=True, eq=False)
class Analysis:
    """A study, gene sets and settings. Methods take a `Window`, or None for the whole time course."""

    study: Study
    gene_sets: GeneSets = field(default_factory=load_gene_sets)
    settings: Settings = field(default_factory=Settings)
    cache: Cache = field(default_factory=Cache)
    scanned: tuple[Window, ...] = ()  # windows that will all be asked for, and so are fitted together

    def with_settings(self, **changes: Any) -> "Analysis":
        """Another analysis that shares this one's cache."""
        return replace(self, settings=replace(self.settings, **changes))

    @cached_property
    def digest(self) -> str:
        return digest(self.study, self.study.pairs, self.gene_sets, self.settings)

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
        return study_length_scale(self.study) if chosen is None else (chosen, "you chose it")

    @cached_property
    def scorer(self) -> Scorer:
        priors = replace(self.settings.priors, length_scale=self.length_scale[0])
        return Scorer(self.study, priors, self.settings.baseline, self.cache)

    def check(self, window: Window | None = None) -> None:
        """Refuse a study without both groups, and a window that lies wholly outside its times."""
        study = self.study
        if len(study.labels) < 2:
            raise InputError(
                f"{study.dataset.sheet_name} has only one group ({listing(study.labels.values())}). "
                "This analysis needs cases and controls: add the other group."
            )
        if window is None:
            return
        times = np.concatenate(list(self.times_on(window.from_event).values()))
        first, last = np.nanmin(times), np.nanmax(times)
        if not (window.holds(np.array([first, last])).any() or first <= window.start <= last):
            raise InputError(
                f"The window {self.name_of(window)} lies outside the study, whose samples span {first:.4g} to "
                f"{last:.4g}. Choose times within them."
            )

    def times_on(self, from_event: bool) -> dict[str, Floats]:
        """Each subject's times, on the study's clock or from the event; NaN for one who has no event."""
        self._need_times()
        origins = self.origins(Window(0, 0, from_event))
        return {
            name: self.study.times[columns] - (0 if origins is None else origins.get(name, np.nan))
            for name, columns in self.study.columns_of.items()
        }

    def _need_times(self) -> None:
        if not self.study.has_time:
            raise InputError(
                f"{self.study.dataset.sheet_name} has no times, so there are no curves to compare. Add a time column."
            )

    def pairs_in(self, window: Window | None = None) -> tuple[Pair, ...]:
        """The pairs that take part; an error if the study cannot be analysed in pairs."""
        study = self.study
        self.check(window)
        self._need_times()
        if not study.pairs:
            raise InputError("No case is paired with a control. Give them the same label in the pair column.")
        if window is None or not window.from_event:
            return study.pairs
        if with_event := tuple(pair for pair in study.pairs if not np.isnan(study.event_of(pair))):
            return with_event
        raise InputError(
            "No pair has an event. Give the cases an event_time in the sample sheet, or use a fixed window."
        )

    def pair_comparison(self, pair: Pair, window: Window | None = None) -> Comparison:
        origins = None
        if window is not None and window.from_event:
            origins = dict.fromkeys(pair.subjects, self.study.event_of(pair))
        return Comparison(Side.of(self.study, [pair.case], origins), Side.of(self.study, pair.controls, origins))

    def origins(self, window: Window | None) -> dict[str, float] | None:
        """For a window at the event: each subject's pair's event, or the median of its pairs', or else its own."""
        if window is None or not window.from_event:
            return None
        study = self.study
        events = [(subject, study.event_of(pair)) for pair in study.pairs for subject in pair.subjects]
        by_pair = pd.DataFrame(events, columns=["subject", "event"]).groupby("subject")["event"].median()
        origins = by_pair.combine_first(study.subjects["event_time"]).dropna()
        if origins.empty:
            raise InputError(
                "No pair has an event. Give the cases an event_time in the sample sheet, or use a fixed window."
            )
        return {str(name): float(event) for name, event in origins.items()}

    def score(self, comparison: Comparison, window: Window | None) -> Scores:
        """Per feature: the BF-score, or the KL-score in a window."""
        return self.scorer.bf(comparison) if window is None else self.scorer.kl(comparison, window, self.scanned)

    def scores(self, window: Window | None = None) -> pd.DataFrame:
        """Features x pairs: BF-scores, or KL-scores in a window. NaN where untested."""
        pairs = self.pairs_in(window)
        return pd.DataFrame(self._scores(window).values, self.study.features, pd.Index([pair.name for pair in pairs]))

    def derived_kl_threshold(self, window: Window) -> DerivedThreshold:
        def derive() -> DerivedThreshold:
            taking_part = [pair in self.pairs_in(window) for pair in self.study.pairs]
            return derive_kl_threshold(
                self._scores(None).values[:, taking_part], self._scores(window).values, self.settings.bf
            )

        return self.cache.remember(("kl threshold", self._score_inputs(window), self.settings.bf), derive)

    def threshold(self, window: Window | None = None) -> float:
        """The score above which a gene is DE."""
        return self.settings.bf if window is None else self.settings.kl or self.derived_kl_threshold(window).value

    @property
    def feature_genes(self) -> "pd.Series[str]":
        """Each feature's gene, in the order of the features."""
        inputs = ("feature genes", self.study, self.gene_sets)
        return self.cache.remember(inputs, lambda: gene_of_features(self.study, self.gene_sets))

    def gene_map(self, tested: Bools | None = None) -> GeneMap:
        """The genes of the tested features; by default, of all."""
        tested = None if tested is None or tested.all() else tested
        inputs = ("gene map", self.study, self.gene_sets, tested)
        return self.cache.remember(inputs, lambda: GeneMap.of(self.feature_genes, tested))

    def features_named(self, name: str) -> Ints:
        """The features of a gene, in any letter case, or the feature with that id."""
        genes = self.gene_map()
        if len(found := np.flatnonzero(genes.keys == name.upper())):
            return genes.features_of(int(found[0]))
        if len(found := np.flatnonzero(self.study.features.str.upper() == name.upper())):
            return found
        raise InputError(
            f"This study has no gene or feature {name}. It may be spelt otherwise, or have been filtered out."
        )

    def sets_within(self, genes: GeneMap) -> Background:
        inputs = ("background", genes, self.gene_sets, self.settings.min_size)
        return self.cache.remember(inputs, lambda: Background.of(genes, self.gene_sets, self.settings.min_size))

    def calls(self, window: Window | None = None) -> GeneCalls:
        def by_gene() -> tuple[GeneMap, Floats]:
            genes = self.gene_map(any_observed(scores.values, axis=1))
            return genes, genes.largest(scores.values)

        scores = self._scores(window)
        genes, gene_scores = self.cache.remember(("gene scores", self._score_inputs(window), self.gene_sets), by_gene)
        names = pd.Index([pair.name for pair in self.pairs_in(window)], name="pair")
        de = scores.de(threshold := self.threshold(window))
        return GeneCalls(genes, names, threshold, scores.values, gene_scores, de, genes.any(de))

    def de_genes(self, window: Window | None = None) -> pd.DataFrame:
        """Genes x pairs: True where DE."""
        calls = self.calls(window)
        return pd.DataFrame(calls.de, calls.genes.names, calls.pairs)

    def background(self, window: Window | None = None) -> Background:
        """The genes tested in at least one pair, and the sets cut to them."""
        return self.sets_within(self.calls(window).genes)

    def enrichment(self, window: Window | None = None) -> pd.DataFrame:
        """The paper's test of every set, best first: collection, size, score, z, p, fdr, genes."""

        def tabulate() -> pd.DataFrame:
            calls = self.calls(window)
            return pathway_table(self.background(window), calls, self.test(calls))

        settings = [getattr(self.settings, name) for name in ("bf", "kl", "null", "permutations", "seed", "min_size")]
        inputs = ("pathways", self._score_inputs(window), self.gene_sets, settings)
        return self.cache.remember(inputs, tabulate).copy(deep=False)

    def people(self, window: Window | None = None) -> People:
        """Everyone with a sample in the window, paired or not."""
        self.check(window)
        return People.of(self.study, window, self.origins(window), self.length_scale[0])

    def participants(self, window: Window | None = None) -> Participants:
        return participants(self.cache, self.study, self.people(window), self.gene_map())

    def why_exploratory(self, window: Window | None = None) -> str | None:
        """Why the test against controls does not decide the hits, if it does not."""
        if not self.settings.specificity:
            return "The test against controls is turned off."
        return why_too_few(self.people(window))

    def check_testable(self, window: Window | None = None) -> None:
        """Refuse a design that neither test can use."""
        self.check(window)
        if reason := self.why_exploratory(window):
            try:
                self.pairs_in(window)
            except InputError as error:
                raise InputError(f"{reason} The paper's test cannot stand in: {error}") from None

    def deciding_test(self, window: Window | None = None) -> Test:
        return PAPER if self.why_exploratory(window) else CONTROLS

    def against_controls(self, window: Window | None = None) -> pd.DataFrame:
        """The test against controls, best first. It never waits for the paper's test."""
        if reason := why_too_few(self.people(window)):
            raise InputError(reason)
        taking_part, settings = self.participants(window), self.settings
        background = self.sets_within(taking_part.genes)
        table = tables.pathway_table(self.cache, taking_part, background, settings.bf, settings.seed)
        return with_status(table, settings.fdr)

    def specificity(self, window: Window | None = None) -> pd.DataFrame:
        """Only the p and the fdr of the test against controls."""
        return self.against_controls(window)[["specificity_p", "specificity_fdr"]].set_axis(["p", "fdr"], axis=1)

    def genes(self, window: Window | None = None) -> pd.DataFrame:
        """By gene, strongest first: feature, shared_bf, log2_difference, cases_beyond."""
        table = tables.gene_table(self.cache, self.participants(window), self.settings.bf)
        return table.sort_values("shared_bf", ascending=False, kind="stable")

    def pathways(self, window: Window | None = None) -> pd.DataFrame:
        """Every set with the columns of both tests, best first by the test that decides."""
        self.check_testable(window)
        if self.why_exploratory(window):
            return joined(None, self.enrichment(window), self.settings.fdr)
        against_controls, paper = self.against_controls(window), None
        with suppress(InputError):  # `caveats` says why
            paper = self.enrichment(window)
        return joined(against_controls, paper, self.settings.fdr)

    def ranking(self, window: Window | None = None, test: Test | None = None) -> pd.DataFrame:
        """`pathways`, of the sets that one test tested and in its order."""
        if test is None or test == self.deciding_test(window):
            return self.pathways(window)
        if test == PAPER:
            return self.pathways(window).loc[self.enrichment(window).index]
        if test == CONTROLS:
            raise InputError(str(self.why_exploratory(window)))
        raise InputError(f"There is no test {test!r}. Choose {CONTROLS} or {PAPER}.")

    def hits(self, window: Window | None = None, test: Test | None = None) -> pd.DataFrame:
        """The pathways that pass the test against controls; or the paper's, if asked for or if that is all there is."""
        table = self.ranking(window, test)
        return table[passing(table, test or self.deciding_test(window), self.settings.fdr)]

    def listed(self, window: Window | None, test: Test) -> pd.DataFrame:
        """`ranking`, but the list against controls comes at once, without the paper's columns."""
        return self.against_controls(window) if test == CONTROLS else self.ranking(window, test)

    def listed_hits(self, window: Window | None, test: Test) -> pd.DataFrame:
        table = self.listed(window, test)
        return table[passing(table, test, self.settings.fdr)]

    def control_counts(self, window: Window | None = None) -> "pd.Series[int]":
        """By pair: the genes that are DE between its control and the next pair's."""
        own = {pair.controls[0]: pair for pair in self.pairs_in(window) if len(pair.controls) == 1}
        if len(own) < 2:
            raise InputError("Comparing two controls takes two pairs with a single control of their own.")
        calls, origins = self.calls(window), self.origins(window)
        # In order of time, so that neighbours were sampled at like times.
        sides = {name: Side.of(self.study, [name], origins) for name in own}
        names = sorted(own, key=lambda name: (float(f"{sides[name].times.mean():.10g}"), own[name].name))

        def count(place: int) -> int:
            comparison = Comparison(sides[names[place - 1]], sides[names[place]])
            return int(calls.genes.any(self.score(comparison, window).de(calls.threshold)).sum())

        counts = in_turn("Comparing controls", count, [*range(1, len(names)), 0])
        return pd.Series(counts, pd.Index([own[name].name for name in names], name="pair"))

    def test(self, calls: GeneCalls, leave_out: bool = False) -> PermutationResult:
        """The permutation test of any calls on this study's genes."""
        background, settings = self.sets_within(calls.genes), self.settings
        de = calls.de[:, calls.informative()]
        null = null_of(settings.null, calls, self.feature_means())
        budget = settings.permutation_budget(len(background.sets))
        inputs = ("test", calls.genes, self.gene_sets, settings.min_size, de, null, budget, settings.seed, leave_out)
        stored = self.cache.store(
            inputs, lambda: vars(permutation_test(background.members, de, null, budget, settings.seed, leave_out))
        )
        return PermutationResult(**stored)

    def _score_inputs(self, window: Window | None) -> tuple[object, ...]:
        return self.study, self.pairs_in(window), self.scorer.priors, self.settings.baseline, window, self.scanned

    def _scores(self, window: Window | None) -> Scores:
        def score_pairs() -> Scores:
            label = "Scoring genes" if window is None else f"Scoring genes, {self.name_of(window)}"
            columns = in_turn(
                label, lambda pair: self.score(self.pair_comparison(pair, window), window), self.pairs_in(window)
            )
            scores: Floats = np.array([column.values for column in columns], dtype=float).T
            if np.isnan(scores).all():
                raise InputError(
                    "No feature has 3 observed values on both sides of any pair, so nothing can be scored. "
                    "Each subject needs at least 3 samples."
                )
            scores.flags.writeable = False
            return Scores(scores, np.array([column.eligible for column in columns]).T)

        return self.cache.remember(("scores", self._score_inputs(window)), score_pairs)

    def feature_means(self) -> Floats:
        paired = sorted({subject for pair in self.study.pairs for subject in pair.subjects})
        return self.cache.remember(
            ("means", self.study, paired),
            lambda: observed_mean(Side.of(self.study, paired).values(self.study, False), axis=0),
        )

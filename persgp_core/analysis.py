"""The cached steps from a study to its pathways. Pages, command line and Python users all call these."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from persgp_core.arrays import Bools, Floats, Ints, any_observed, observed_mean
from persgp_core.cache import Cache
from persgp_core.digest import digest
from persgp_core.errors import InputError, listing
from persgp_core.gp.comparison import Comparison, Side
from persgp_core.gp.priors import default_length_scale
from persgp_core.gp.scorer import Scorer
from persgp_core.gp.threshold import DerivedThreshold, derive_kl_threshold
from persgp_core.gp.windows import TIME_COURSE, Window
from persgp_core.pathways.enrichment import GeneCalls, null_of, pathway_table
from persgp_core.pathways.genes import Background, GeneMap, gene_of_features
from persgp_core.pathways.permutation import PermutationResult, permutation_test
from persgp_core.pathways.specificity import (
    FEWEST_PAIRS,
    Specificity,
    neighbours,
    one_to_one,
    specificity_test,
    with_verdicts,
)
from persgp_core.settings import Settings
from persgp_core.study.gene_set_files import load_gene_sets
from persgp_core.study.gene_sets import GeneSets
from persgp_core.study.records import Pair, Study
from persgp_core.work import in_turn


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
        return default_length_scale(self.study) if chosen is None else (chosen, "you chose it")

    @cached_property
    def scorer(self) -> Scorer:
        priors = replace(self.settings.priors, length_scale=self.length_scale[0])
        return Scorer(self.study, priors, self.settings.baseline, self.cache)

    def pairs_in(self, window: Window | None = None) -> tuple[Pair, ...]:
        """The pairs that take part; an error if the study cannot be analysed in pairs."""
        study = self.study
        if len(study.labels) < 2:
            raise InputError(
                f"{study.dataset.sheet_name} has only one group ({listing(study.labels.values())}). "
                "This analysis needs cases and controls: add the other group."
            )
        if not study.has_time:
            raise InputError(
                f"{study.dataset.sheet_name} has no times, so there are no curves to compare. Add a time column."
            )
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
        """For a window at the event: each subject's own pair's event, or the median of its pairs'."""
        if window is None or not window.from_event:
            return None
        events = [(subject, self.study.event_of(pair)) for pair in self.pairs_in(window) for subject in pair.subjects]
        return {str(name): float(event) for name, event in pd.DataFrame(events).groupby(0)[1].median().items()}

    def score(self, comparison: Comparison, window: Window | None) -> Floats:
        """Per feature: the BF-score, or the KL-score in a window."""
        return self.scorer.bf(comparison) if window is None else self.scorer.kl(comparison, window, self.scanned)

    def scores(self, window: Window | None = None) -> pd.DataFrame:
        """Features x pairs: BF-scores, or KL-scores in a window. NaN where untested."""
        pairs = self.pairs_in(window)
        return pd.DataFrame(self._scores(window), self.study.features, pd.Index([pair.name for pair in pairs]))

    def derived_kl_threshold(self, window: Window) -> DerivedThreshold:
        def derive() -> DerivedThreshold:
            taking_part = [pair in self.pairs_in(window) for pair in self.study.pairs]
            return derive_kl_threshold(self._scores(None)[:, taking_part], self._scores(window), self.settings.bf)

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
            genes = self.gene_map(any_observed(scores, axis=1))
            return genes, genes.largest(scores)

        scores = self._scores(window)
        genes, gene_scores = self.cache.remember(("gene scores", self._score_inputs(window), self.gene_sets), by_gene)
        names = pd.Index([pair.name for pair in self.pairs_in(window)], name="pair")
        return GeneCalls(genes, names, self.threshold(window), scores, gene_scores)

    def de_genes(self, window: Window | None = None) -> pd.DataFrame:
        """Genes x pairs: True where DE."""
        calls = self.calls(window)
        return pd.DataFrame(calls.de, calls.genes.names, calls.pairs)

    def background(self, window: Window | None = None) -> Background:
        """The genes tested in at least one pair, and the sets cut to them."""
        return self.sets_within(self.calls(window).genes)

    def enrichment(self, window: Window | None = None) -> pd.DataFrame:
        """Every set tested, best first: collection, size, score, z, p, fdr, genes."""

        def tabulate() -> pd.DataFrame:
            calls = self.calls(window)
            return pathway_table(self.background(window), calls, self.test(calls))

        settings = [getattr(self.settings, name) for name in ("bf", "kl", "null", "permutations", "seed", "min_size")]
        inputs = ("pathways", self._score_inputs(window), self.gene_sets, settings)
        return self.cache.remember(inputs, tabulate).copy(deep=False)

    def pathways(self, window: Window | None = None) -> pd.DataFrame:
        """`enrichment`, with each set's specificity_p and status."""
        table = self.enrichment(window)
        checked = self.settings.specificity and self.why_unchecked(window) is None
        return with_verdicts(table, self.specificity(window).p if checked else None, self.settings.fdr)

    def why_unchecked(self, window: Window | None = None) -> str | None:
        """Why the design does not allow the check against controls, if it does not."""
        try:
            one_to_one(self.pairs_in(window))
        except InputError as error:
            return str(error)
        return None

    def specificity(self, window: Window | None = None) -> Specificity:
        ring = self._ring(window, FEWEST_PAIRS)
        de = self._de_between(neighbours(ring), window)
        inputs = (
            "specificity",
            self.calls(window).genes,
            self.gene_sets,
            self.settings.min_size,
            de,
            ring,
            self.settings.seed,
        )
        return self.cache.remember(
            inputs, lambda: specificity_test(self.background(window), de, ring, self.settings.seed)
        )

    def control_counts(self, window: Window | None = None) -> "pd.Series[int]":
        """By pair: the genes that are DE between its control and the next pair's."""
        ring = self._ring(window, 2)
        counts = self._de_between(neighbours(ring)[3::4], window).sum(axis=0)
        return pd.Series(counts, pd.Index([pair.name for pair in ring], name="pair"))

    def hits(self, window: Window | None = None) -> pd.DataFrame:
        table = self.pathways(window)
        return table[table["fdr"] <= self.settings.fdr]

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

    def _scores(self, window: Window | None) -> Floats:
        def score_pairs() -> Floats:
            label = "Scoring genes" if window is None else f"Scoring genes, {self.name_of(window)}"
            columns = in_turn(
                label, lambda pair: self.score(self.pair_comparison(pair, window), window), self.pairs_in(window)
            )
            scores: Floats = np.array(columns, dtype=float).T
            if np.isnan(scores).all():
                raise InputError(
                    "No feature has 3 observed values on both sides of any pair, so nothing can be scored. "
                    "Each subject needs at least 3 samples."
                )
            scores.flags.writeable = False
            return scores

        return self.cache.remember(("scores", self._score_inputs(window)), score_pairs)

    def _ring(self, window: Window | None, fewest: int) -> list[Pair]:
        """Ordered by the midpoint of their times, so that neighbours were sampled at like times."""

        def place(pair: Pair) -> tuple[float, str]:
            times = self.pair_comparison(pair, window).pooled.times
            return float(f"{times.min() + times.max():.10g}"), pair.name

        return sorted(one_to_one(self.pairs_in(window), fewest), key=place)

    def _de_between(self, subjects: list[tuple[str, str]], window: Window | None) -> Bools:
        """Genes x comparisons of two subjects, on the pairs' background and at their threshold."""
        calls = self.calls(window)

        def score_all() -> Floats:
            origins = self.origins(window)
            sides = {name: Side.of(self.study, [name], origins) for both in subjects for name in both}
            comparisons = [Comparison(sides[one], sides[other]) for one, other in subjects]
            scores = in_turn(
                "Checking against controls", lambda comparison: self.score(comparison, window), comparisons
            )
            return calls.genes.largest(np.transpose(scores))

        return (
            self.cache.remember(("between", self._score_inputs(window), calls.genes, subjects), score_all)
            > calls.threshold
        )

    def feature_means(self) -> Floats:
        paired = sorted({subject for pair in self.study.pairs for subject in pair.subjects})
        return self.cache.remember(
            ("means", self.study, paired),
            lambda: observed_mean(Side.of(self.study, paired).values(self.study, False), axis=0),
        )

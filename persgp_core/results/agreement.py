"""Do analyses and methods find the same pathways? (The paper's Tables 1 and 2, and Fig. 3.)"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.errors import InputError, listing
from persgp_core.methods.catalogue import METHODS, PAPER_METHODS, PERSONALISED, Method
from persgp_core.pathways.fisher import combined_p, overlap_p
from persgp_core.pathways.hits import EXPLORATORY
from persgp_core.runtime.work import in_turn
from persgp_core.settings import Window

ALL_ANALYSES = "all (Fisher's combination)"


@dataclass(frozen=True)
class Agreement:
    results: pd.DataFrame  # by analysis, method and pathway: p, hit, and fdr where the method has one
    notes: tuple[str, ...]  # methods that did not apply, or ran otherwise than by default

    def counts(self) -> pd.DataFrame:
        """Hits, as analyses x methods."""
        hits = self.results["hit"].groupby(["analysis", "method"], sort=False).sum()
        return hits.unstack(sort=False).astype("Int64")

    def hits_by(self, level: str, **fixed: str) -> pd.DataFrame:
        """Pathways x analyses, or x methods, with the other level fixed: 1 for a hit, 0 for none, NaN if untested."""
        ((other, name),) = fixed.items()
        hits = self.results["hit"][self.results.index.get_level_values(other) == name].droplevel(other)
        return (
            hits.astype(float)
            .unstack(level)
            .reindex(index=hits.index.unique("pathway"), columns=hits.index.unique(level))
        )

    def overlaps(self) -> pd.DataFrame:
        """Per analysis and two methods: hits of each and of both, among the sets that both tested; Fisher's p."""
        rows = []
        for name in self.results.index.unique("analysis"):
            hits = self.hits_by("method", analysis=name)
            for one, other in combinations(hits.columns, 2):
                both = hits[[one, other]].dropna()
                sizes, shared = both.sum().astype(int).to_list(), int(both.prod(axis=1).sum())
                rows.append((name, one, other, *sizes, shared, float(overlap_p(shared, sizes[0], sizes[1], len(both)))))
        table = pd.DataFrame(rows, columns=["analysis", "method", "other_method", "hits", "other_hits", "shared", "p"])
        by_methods = table.groupby(["method", "other_method"], sort=False)["p"]
        overall = by_methods.agg(lambda p: float(combined_p(p.to_numpy())))[by_methods.size() > 1]
        table = pd.concat([table, overall.reset_index().assign(analysis=ALL_ANALYSES)], ignore_index=True)
        return table.astype(dict.fromkeys(["hits", "other_hits", "shared"], "Int64"))


def compare_methods(analysis: Analysis, methods: Sequence[str] | None = None) -> Agreement:
    """Each method on the time course, and in each window if it has windows.

    Args:
        analysis: The study and its settings.
        methods: By title, such as "PEEP". By default, the main analysis and the paper's three.

    Returns:
        Their `results` and `notes`, with `counts()` and `overlaps()`.
    """
    methods = [method.title for method in PAPER_METHODS] if methods is None else methods
    if unknown := [name for name in methods if name not in METHODS]:
        raise InputError(f"There is no method {listing(unknown)}. Choose among {listing(METHODS, 10)}.")
    tables, notes = {}, []

    def run(task: tuple[str, Window | None, str]) -> None:
        name, window, method = task
        try:
            table = METHODS[method].hits(analysis, window)
        except InputError as error:
            notes.append(f"{method}, {name}: {error}")
            return
        tables[name, method] = table.reindex(columns=["p", "fdr", "hit"])
        if method == PERSONALISED.title and (reason := analysis.why_exploratory(window)):
            notes.append(f"{method}, {name}: the paper's list, which is {EXPLORATORY}. {reason}")
        if not 0 < (called := table.attrs.get("called", 0.1)) < 0.5:
            notes.append(f"{method}, {name}: it calls {called:.0%} of all genes, so a pathway can hardly stand out.")

    tasks = [(n, w, m) for n, w in analysis.windows.items() for m in methods if w is None or METHODS[m].has_windows]
    in_turn("Running the methods", run, tasks)
    if not tables:
        raise InputError(notes[0] if notes else "Choose at least one method.")
    notes += _unlike_the_others(analysis, [METHODS[name] for name in methods])
    if exploratory := list(dict.fromkeys(name for _, name in tables if METHODS[name].exploratory)):
        notes.append(f"{listing(exploratory)}: no people are shuffled, so what is found is {EXPLORATORY}.")
    return Agreement(pd.concat(tables, names=["analysis", "method"]), tuple(notes))


def compare_whole_course(analysis: Analysis, methods: Sequence[str]) -> Agreement:
    return compare_methods(analysis.with_settings(windows=()), methods)


def _unlike_the_others(analysis: Analysis, methods: list[Method]) -> list[str]:
    """Which methods ran with other than their default settings, and which are missing from the windows."""
    settings, notes = analysis.settings, []
    for method in methods:
        if method.key:
            changed = settings.part(method.key).changed() + settings.of_method(method.key).changed()
        else:
            changed = settings.changed() + settings.priors.changed() if method is PERSONALISED else []
        if changed:
            notes.append(f"{method.title} ran with other than default settings: {', '.join(changed)}.")
    if settings.windows and (whole := [method.title for method in methods if not method.has_windows]):
        notes.append(f"{listing(whole)}: no window can be used, so only the whole time course is compared.")
    return notes


def memberships(hits: pd.DataFrame) -> "pd.Series[str]":
    """For each pathway that is a hit somewhere, a digit per column: '101' is a hit in the first and third."""
    found = hits[hits.sum(axis=1) > 0].fillna(0).to_numpy(dtype=int)
    index = hits.index[hits.sum(axis=1) > 0]
    return pd.Series(["".join(row) for row in np.where(found, "1", "0")], index, dtype="str")

"""The methods that the Compare page sets side by side. A method joins by adding one entry."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.errors import InputError
from persgp_core.gp.windows import Window
from persgp_core.methods.combined import combined_method
from persgp_core.methods.funnel.analysis import Funnel
from persgp_core.methods.lmms.analysis import Lmms
from persgp_core.methods.peep.analysis import Peep
from persgp_core.methods.rank_product import rank_product_method
from persgp_core.methods.tcgsa.analysis import LEVEL as TCGSA_LEVEL
from persgp_core.methods.tcgsa.analysis import Tcgsa
from persgp_core.pathways.hits import CONTROLS, FDR_OF, passing
from persgp_core.study.records import CASE


@dataclass(frozen=True)
class Method:
    """`pathways` gives a table by pathway with the columns p and hit, or raises InputError where it does not apply."""

    pathways: Callable[[Analysis, Window | None], pd.DataFrame]
    has_windows: bool = True
    exploratory: bool = False  # it shuffles genes, not people


def _at_fdr(test: Callable[[Analysis, Window | None], pd.DataFrame]) -> Method:
    def pathways(analysis: Analysis, window: Window | None) -> pd.DataFrame:
        table = test(analysis, window)
        return table.assign(hit=table["fdr"] <= analysis.settings.fdr)

    return Method(pathways, exploratory=True)


def _personalised(analysis: Analysis, window: Window | None) -> pd.DataFrame:
    test = analysis.deciding_test(window)
    table = analysis.listed(window, test)
    p = table["specificity_p" if test == CONTROLS else "p"]
    return pd.DataFrame({"p": p, "fdr": table[FDR_OF[test]], "hit": passing(table, test, analysis.settings.fdr)})


def _peep(analysis: Analysis, window: Window | None) -> pd.DataFrame:
    """In a window, on its samples; else at the time chosen for PEEP."""
    if window is not None:
        if window.from_event:
            raise InputError("PEEP compares subjects at one time, so it has no windows at the event.")
        analysis = analysis.with_settings(peep=replace(analysis.settings.peep, start=window.start, end=window.end))
    return Peep(analysis).pathways()


def _funnel(analysis: Analysis, _: Window | None) -> pd.DataFrame:
    """In the cases."""
    cases = tuple(analysis.study.subjects_in(CASE))
    table = (
        Funnel(analysis.with_settings(funnel=replace(analysis.settings.funnel, subjects=cases)))
        .pathways()
        .droplevel("group")
    )
    return table.assign(hit=table["bonferroni"] <= 0.05)


def _lmms(analysis: Analysis, _: Window | None) -> pd.DataFrame:
    table = Lmms(analysis).pathways()
    return table.assign(hit=table["fdr"] <= analysis.settings.fdr)


def _tcgsa(analysis: Analysis, _: Window | None) -> pd.DataFrame:
    table = Tcgsa(analysis).pathways()
    return table.assign(hit=table["fdr"] <= TCGSA_LEVEL)


PERSONALISED = "Personalised"
METHODS = {
    PERSONALISED: Method(_personalised),
    "Combined": _at_fdr(combined_method),
    "Rank product": _at_fdr(rank_product_method),
    "Paper's test": _at_fdr(Analysis.enrichment),
    "PEEP": Method(_peep),
    "FUNNEL": Method(_funnel, has_windows=False),
    "LMMS": Method(_lmms, has_windows=False),
    "TcGSA": Method(_tcgsa, has_windows=False),
}
FIVE_METHODS = (PERSONALISED, "PEEP", "FUNNEL", "LMMS", "TcGSA")
PAPER_METHODS = (PERSONALISED, "Combined", "Rank product", "Paper's test")

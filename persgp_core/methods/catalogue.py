"""The methods that the Compare page sets side by side. A method joins by adding one entry."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.gp.windows import Window
from persgp_core.methods.combined import combined_method
from persgp_core.methods.rank_product import rank_product_method


@dataclass(frozen=True)
class Method:
    """`pathways` gives a table by pathway with the columns p and hit, or raises InputError where it does not apply."""

    pathways: Callable[[Analysis, Window | None], pd.DataFrame]
    has_windows: bool = True


def _at_fdr(test: Callable[[Analysis, Window | None], pd.DataFrame]) -> Method:
    def pathways(analysis: Analysis, window: Window | None) -> pd.DataFrame:
        table = test(analysis, window)
        return table.assign(hit=table["fdr"] <= analysis.settings.fdr)

    return Method(pathways)


PERSONALISED = "Personalised"
METHODS = {
    PERSONALISED: _at_fdr(Analysis.enrichment),
    "Combined": _at_fdr(combined_method),
    "Rank product": _at_fdr(rank_product_method),
}
PAPER_METHODS = (PERSONALISED, "Combined", "Rank product")

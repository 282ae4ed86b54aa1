"""The main analysis, as one method among the others."""

import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.pathways.hits import CONTROLS, FDR_OF, passing
from persgp_core.settings import Window


def hits(analysis: Analysis, window: Window | None) -> pd.DataFrame:
    test = analysis.deciding_test(window)
    table = analysis.listed(window, test)
    p = table["specificity_p" if test == CONTROLS else "p"]
    return pd.DataFrame({"p": p, "fdr": table[FDR_OF[test]], "hit": passing(table, test, analysis.settings.fdr)})

"""The paper's pathway test, as one method among the others."""

import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.pathways.hits import marked
from persgp_core.settings import Window


def hits(analysis: Analysis, window: Window | None) -> pd.DataFrame:
    return marked(analysis.enrichment(window), analysis.settings.fdr)

"""What TcGSA reports."""

import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.errors import counted, listing
from persgp_core.methods.base import Output
from persgp_core.methods.tcgsa.analysis import LEVEL, Tcgsa
from persgp_core.pathways.hits import marked
from persgp_core.settings import Window


def sentence(tcgsa: Tcgsa) -> str:
    groups = tcgsa.cohort.groups
    what = f"change over time in the group {groups[0]}"
    if len(groups) > 1:
        what = f"differ in trend between the groups {listing(groups)}"
    return (
        f"{len(tcgsa.hits()):,} of {counted(len(tcgsa.pathways()), 'set')} {what} (FDR {LEVEL:g}, Benjamini-Yekutieli)."
    )


def hits(analysis: Analysis, _: Window | None) -> pd.DataFrame:
    return marked(Tcgsa(analysis).pathways(), LEVEL)


def output(analysis: Analysis) -> Output:
    tcgsa, found = Tcgsa(analysis), Output()
    with found.timed("test"):
        found.tables["pathways"] = tcgsa.pathways()
    with found.timed("trends"):
        found.tables["trends"] = tcgsa.trends()
    for number, pathway in enumerate(tcgsa.settings.predict, 1):
        found.tables[f"predicted_{number}"] = tcgsa.predicted(pathway).assign(pathway=pathway)
    found.notes += tcgsa.notes()
    found.headlines.append(sentence(tcgsa))
    return found

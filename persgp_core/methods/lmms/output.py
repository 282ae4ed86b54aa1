"""What LMMS reports."""

from functools import partial

import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.errors import counted
from persgp_core.methods.base import Output
from persgp_core.methods.lmms.analysis import LEVEL, Lmms
from persgp_core.pathways.hits import marked
from persgp_core.settings import Window


def sentence(tests: pd.DataFrame) -> str:
    time, level, trend = (tests[["fdr_time", "fdr_group", "fdr_group_time"]] <= LEVEL).sum()
    found = f"Of {counted(tests['p_time'].count(), 'feature')}, {time:,} change over time"
    if tests["p_group"].notna().any():
        found += f", {level:,} differ in level between the groups, and {trend:,} differ in trend"
    return f"{found} (FDR {LEVEL:g})."


def hits(analysis: Analysis, _: Window | None) -> pd.DataFrame:
    return marked(Lmms(analysis).pathways(), analysis.settings.fdr)


def output(analysis: Analysis) -> Output:
    lmms, found = Lmms(analysis), Output()
    with found.timed("tests"):
        found.tables["tests"] = lmms.tests()
        if (pathways := found.attempt(lmms.pathways)) is not None:
            found.tables["pathways"] = pathways
    with found.timed("curves"):
        found.tables |= {"filter": lmms.filter(), "models": lmms.models(), "curves": lmms.curves()}
    with found.timed("clusters"):
        _add_clusters(found, lmms)
    found.notes += lmms.notes()
    if failed := sum(int((~found.tables[name]["converged"]).sum()) for name in ("tests", "models")):
        found.notes.append(f"{counted(failed, 'fit')} did not converge; see the column converged.")
    found.headlines.append(sentence(found.tables["tests"]))
    return found


def _add_clusters(found: Output, lmms: Lmms) -> None:
    def clusters(group: str) -> pd.DataFrame:
        clustering = lmms.clustering(group)
        return clustering.labels.to_frame().assign(algorithm=clustering.algorithm)

    def enriched(group: str) -> pd.DataFrame:
        return lmms.cluster_pathways(group).query("overlap > 0")

    for name, work in (("clusters", clusters), ("dunn", lmms.dunn_table), ("cluster_pathways", enriched)):
        tables = {
            group: table for group in lmms.cohort.groups if (table := found.attempt(partial(work, group))) is not None
        }
        found.tables[name] = pd.concat(tables, names=["group"]) if tables else pd.DataFrame(columns=["group"])
    if len(found.tables["clusters"]):
        found.tables["clusters"] = found.tables["clusters"].swaplevel(0, 1)

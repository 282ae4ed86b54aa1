"""What PEEP reports."""

from dataclasses import replace

import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.errors import InputError, counted
from persgp_core.methods.base import Output
from persgp_core.methods.peep.analysis import Peep
from persgp_core.methods.peep.classification import NEAREST, POOL
from persgp_core.reading.choices import CASE
from persgp_core.settings import Window


def sentence(peep: Peep) -> str:
    perturbed = peep.profiles().sum()[peep.groups == CASE]
    typical = f"A typical case perturbs {perturbed.median():,.0f} genes."
    if peep.pool_threshold > len(perturbed):
        return f"{typical} There is no disease pool: by chance alone, a gene could be perturbed in every case."
    return (
        f"{typical} "
        f"The disease pool holds {counted(len(peep.pool()), 'gene')}, "
        f"each perturbed in at least {peep.pool_threshold} of {counted(len(perturbed), 'case')}."
    )


def hits(analysis: Analysis, window: Window | None) -> pd.DataFrame:
    """In a window, on its samples; else at the time chosen for PEEP."""
    if window is not None:
        if window.from_event:
            raise InputError("PEEP compares subjects at one time, so it has no windows at the event.")
        analysis = replace(analysis, settings=analysis.settings.with_part("peep", start=window.start, end=window.end))
    return Peep(analysis).pathways()


def output(analysis: Analysis) -> Output:
    peep, found = Peep(analysis), Output()
    with found.timed("peep"):
        found.tables |= {"z": peep.z(), "pool": peep.pool().reset_index().set_index("feature"), "genes": peep.genes()}
        found.tables |= {"subjects": peep.subjects(), "overlaps": peep.overlaps(), "sharing": peep.sharing()}
        found.notes += peep.notes()
        found.headlines.append(sentence(peep))
        found.summary |= {"thresholds": peep.threshold_summary(), "X": peep.pool_threshold}
        found.summary |= {"pool_size": len(peep.pool()), "auc": None}
        if (pathways := found.attempt(peep.pathways)) is not None:
            found.tables |= {"pathways": pathways, "subject_pathways": peep.subject_pathways()}
        if result := found.attempt(peep.classification):
            auc = result.auc.to_dict("index")
            found.tables |= {"roc": result.roc, "cut_offs": result.cut_offs}
            found.summary |= {"auc": auc[POOL]["mean"], "auc_sd": auc[POOL]["sd"], "auc_knn": auc[NEAREST]["mean"]}
            found.headlines.append(
                f"AUC {auc[POOL]['mean']:.2f} by pool overlap, {auc[NEAREST]['mean']:.2f} by nearest neighbours."
            )
    return found

"""`persgp lmms`."""

from argparse import Namespace
from functools import partial

import pandas as pd

from persgp_core.commands.batch import Batch, batch_of, chosen_groups
from persgp_core.errors import counted
from persgp_core.method_settings import LmmsSettings
from persgp_core.methods.lmms.analysis import Lmms
from persgp_core.results.sentences import lmms_sentence


def main(options: Namespace) -> None:
    fields = ("filter", "most_r_t", "most_r_i", "cluster_on", "algorithm", "clusters", "subject_terms", "as_published")
    settings = LmmsSettings(chosen_groups(options), **{name: getattr(options, name) for name in fields})
    with batch_of(options, pairing={"all_groups": True}, lmms=settings) as batch:
        lmms = Lmms(batch.analysis)
        with batch.timed("tests"):
            batch.tables["tests"] = lmms.tests()
        with batch.timed("curves"):
            batch.tables |= {"filter": lmms.filter(), "models": lmms.models(), "curves": lmms.curves()}
        with batch.timed("clusters"):
            _add_clusters(batch, lmms)
        batch.notes += lmms.notes()
        if failed := sum(int((~batch.tables[name]["converged"]).sum()) for name in ("tests", "models")):
            batch.notes.append(f"{counted(failed, 'fit')} did not converge; see the column converged.")
        batch.headlines.append(lmms_sentence(batch.tables["tests"]))


def _add_clusters(batch: Batch, lmms: Lmms) -> None:
    def clusters(group: str) -> pd.DataFrame:
        clustering = lmms.clustering(group)
        return clustering.labels.to_frame().assign(algorithm=clustering.algorithm)

    def enriched(group: str) -> pd.DataFrame:
        return lmms.cluster_pathways(group).query("overlap > 0")

    for name, step in (("clusters", clusters), ("dunn", lmms.dunn_table), ("cluster_pathways", enriched)):
        found = {
            group: table for group in lmms.cohort.groups if (table := batch.attempt(partial(step, group))) is not None
        }
        batch.tables[name] = pd.concat(found, names=["group"]) if found else pd.DataFrame(columns=["group"])
    if len(batch.tables["clusters"]):
        batch.tables["clusters"] = batch.tables["clusters"].swaplevel(0, 1)

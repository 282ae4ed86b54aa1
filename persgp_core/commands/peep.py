"""`persgp peep`."""

from argparse import Namespace

from persgp_core.commands.batch import batch_of
from persgp_core.method_settings import PeepSettings
from persgp_core.methods.peep.analysis import Peep
from persgp_core.methods.peep.classification import NEAREST, POOL
from persgp_core.results.sentences import pool_sentence


def main(options: Namespace) -> None:
    start, end = options.at
    settings = PeepSettings(options.threshold, start, end, options.as_published)
    with batch_of(options, peep=settings) as batch, batch.timed("peep"):
        peep = Peep(batch.analysis)
        batch.tables |= {"z": peep.z(), "pool": peep.pool().reset_index().set_index("feature"), "genes": peep.genes()}
        batch.tables |= {"subjects": peep.subjects(), "overlaps": peep.overlaps(), "sharing": peep.sharing()}
        batch.notes += peep.notes()
        batch.headlines.append(pool_sentence(peep))
        batch.summary |= {
            "thresholds": peep.threshold_summary(),
            "X": peep.pool_threshold,
            "pool_size": len(peep.pool()),
            "auc": None,
        }
        if (pathways := batch.attempt(peep.pathways)) is not None:
            batch.tables |= {"pathways": pathways, "subject_pathways": peep.subject_pathways()}
        if result := batch.attempt(peep.classification):
            auc = result.auc.to_dict("index")
            batch.tables |= {"roc": result.roc, "cut_offs": result.cut_offs}
            batch.summary |= {"auc": auc[POOL]["mean"], "auc_sd": auc[POOL]["sd"], "auc_knn": auc[NEAREST]["mean"]}
            batch.headlines.append(
                f"AUC {auc[POOL]['mean']:.2f} by pool overlap, {auc[NEAREST]['mean']:.2f} by nearest neighbours."
            )

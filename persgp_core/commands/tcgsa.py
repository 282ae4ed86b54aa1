"""`persgp tcgsa`."""

from argparse import Namespace

from persgp_core.commands.batch import batch_of, chosen_groups
from persgp_core.method_settings import TcgsaSettings
from persgp_core.methods.tcgsa.analysis import Tcgsa
from persgp_core.results.sentences import tcgsa_sentence


def main(options: Namespace) -> None:
    smallest, largest = map(int, options.sizes)
    settings = TcgsaSettings(
        chosen_groups(options), options.trend, options.model, smallest, largest, options.as_published
    )
    with batch_of(options, pairing={"all_groups": True}, tcgsa=settings) as batch:
        tcgsa = Tcgsa(batch.analysis)
        with batch.timed("test"):
            batch.tables["pathways"] = tcgsa.pathways()
        with batch.timed("trends"):
            batch.tables["trends"] = tcgsa.trends()
        for number, pathway in enumerate(options.predict, 1):
            batch.tables[f"predicted_{number}"] = tcgsa.predicted(pathway).assign(pathway=pathway)
        batch.notes += tcgsa.notes()
        batch.headlines.append(tcgsa_sentence(batch.tables["pathways"], tcgsa.cohort.groups))

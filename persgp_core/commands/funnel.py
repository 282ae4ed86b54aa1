"""`persgp funnel`."""

from argparse import Namespace

from persgp_core.commands.batch import batch_of
from persgp_core.method_settings import FunnelSettings
from persgp_core.methods.funnel.analysis import Funnel
from persgp_core.results.sentences import funnel_sentence


def main(options: Namespace) -> None:
    settings = FunnelSettings(options.iqr, tuple(options.subject), options.as_published)
    with batch_of(options, funnel=settings) as batch, batch.timed("funnel"):
        funnel = Funnel(batch.analysis)
        batch.tables |= {
            "genes": funnel.genes(),
            "weights": funnel.weights(),
            "subjects": funnel.subjects(),
            "pathways": funnel.pathways(),
        }
        batch.notes += funnel.notes()
        batch.headlines.append(funnel_sentence(funnel.pathways()))

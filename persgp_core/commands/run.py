"""`persgp run`: the personalised pathway analysis."""

from argparse import Namespace
from dataclasses import fields

from persgp_core.caveats import caveats
from persgp_core.commands.batch import batch_of
from persgp_core.errors import counted
from persgp_core.gp.priors import Priors
from persgp_core.gp.windows import Window
from persgp_core.report import tables
from persgp_core.report.sentences import gene_set_sentence
from persgp_core.report.summary import resolved_settings
from persgp_core.settings import Settings


def main(options: Namespace) -> None:
    match_on = None if options.match_on is None else tuple(filter(None, options.match_on))
    pairing = {"design": options.design, "match_on": match_on, "controls_per_case": options.controls_per_case}
    with batch_of(options, _settings(options), **pairing) as batch:
        analysis = batch.analysis
        # Whatever can be refused without scores is refused now.
        for window in analysis.windows.values():
            analysis.pairs_in(window)
        analysis.sets_within(analysis.gene_map())

        with batch.timed("score"):
            batch.tables |= tables.score_tables(analysis)
        with batch.timed("enrich"):
            batch.tables |= tables.pathway_tables(analysis, batch.notes)
        batch.tables["pairs"] = tables.pair_table(analysis)
        batch.summary["gene_sets"] = gene_set_sentence(analysis)
        batch.summary["settings"] = resolved_settings(analysis)
        batch.summary["de_genes"] = {
            name: analysis.calls(window).counts.to_dict() for name, window in analysis.windows.items()
        }
        for name, notes in tables.per_analysis(analysis, lambda window: caveats(analysis, window), []).items():
            batch.notes += [f"{name}: {note}" for note in notes]
        for name, hits in tables.per_analysis(analysis, analysis.hits, []).items():
            leader = f", led by {hits.index[0]}" if len(hits) else ""
            batch.headlines.append(f"{name}: {counted(len(hits), 'hit')} at FDR {options.fdr:g}{leader}")


def _settings(options: Namespace) -> Settings:
    windows = [Window(*span) for span in options.window]
    windows += [Window.before_event(length) for length in options.before_event]
    windows += [Window(start, end, from_event=True) for start, end in options.around_event]
    priors = {field.name: value for field in fields(Priors) if (value := getattr(options, field.name)) is not None}
    return Settings(
        windows=tuple(windows),
        bf=options.bf,
        kl=options.kl,
        priors=Priors(**priors),
        baseline=options.baseline,
        null=options.null,
        permutations=options.permutations,
        seed=options.seed,
        min_size=options.min_size,
        fdr=options.fdr,
    )

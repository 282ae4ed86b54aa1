"""`persgp run`: the personalised pathway analysis."""

from argparse import Namespace
from contextlib import suppress
from dataclasses import fields

import pandas as pd

from persgp_core.commands.batch import Batch, batch_of
from persgp_core.errors import InputError
from persgp_core.gp.priors import Priors
from persgp_core.gp.windows import TIME_COURSE, Window
from persgp_core.results.caveats import caveats, warnings
from persgp_core.results.replication import read_pathway_table, replication
from persgp_core.results.scan import scan_windows, window_scan
from persgp_core.results.sentences import gene_set_sentence, hits_sentence, scan_sentence
from persgp_core.settings import Settings
from persgp_core.sharing import tables
from persgp_core.sharing.pins import default_pins
from persgp_core.sharing.slides import slide_deck
from persgp_core.sharing.summary import resolved_settings
from persgp_core.sharing.web_page import html_report
from persgp_core.sharing.workbook import excel_workbook
from persgp_core.study.records import Pair


def main(options: Namespace) -> None:
    match_on = None if options.match_on is None else tuple(filter(None, options.match_on))
    pairing = {"design": options.design, "match_on": match_on, "controls_per_case": options.controls_per_case}
    pairing["pairs"] = options.pair and tuple(Pair(*pair) for pair in options.pair)
    with batch_of(options, _settings(options), pairing) as batch:
        analysis = batch.analysis
        # Whatever can be refused without scores is refused now.
        for window in analysis.windows.values():
            analysis.check_testable(window)
        other_study = None if options.replicate is None else read_pathway_table(options.replicate)
        with batch.timed("score"):
            batch.tables |= tables.gene_tables(analysis, batch.notes)
            with suppress(InputError):  # the caveats say why the paper's test did not run
                batch.tables |= tables.score_tables(analysis) | {"pairs": tables.pair_table(analysis)}
        batch.summary["settings"] = resolved_settings(analysis)
        try:
            batch.summary["gene_sets"] = gene_set_sentence(analysis)
        except InputError as error:
            batch.headlines.append(f"No pathway was tested, so only the gene tables were written. {error}")
        else:
            _add_pathways(batch)
            _add_checks(batch, options, other_study)
        if options.report:
            with batch.timed("report"):
                _add_reports(batch)


def _add_pathways(batch: Batch) -> None:
    analysis = batch.analysis
    with batch.timed("enrich"), suppress(InputError):
        tables.per_analysis(analysis, analysis.enrichment, [])
    with batch.timed("specificity"):
        batch.tables |= tables.pathway_tables(analysis, batch.notes)
    with batch.timed("compare"):
        batch.tables |= tables.comparison_tables(analysis, batch.notes)
    _summarise(batch)


def _add_checks(batch: Batch, options: Namespace, other_study: dict[str, "pd.Series[float]"] | None) -> None:
    analysis = batch.analysis
    if options.robustness:
        with batch.timed("robustness"):
            batch.tables |= tables.robustness_tables(analysis, batch.notes)
    if options.scan:
        with batch.timed("scan"):
            layout = options.scan, options.scan_width, options.scan_to_event
            batch.tables["scan"] = window_scan(analysis, *layout)
            batch.headlines.append(scan_sentence(analysis, batch.tables["scan"], scan_windows(analysis, *layout)))
    if other_study is not None:
        result = replication(analysis.enrichment(), other_study.get(TIME_COURSE, next(iter(other_study.values()))))
        batch.tables["replication"] = result.pathways
        batch.summary["replication"] = {"spearman": result.rho, "p": result.p, "pathways": len(result.pathways)}


def _add_reports(batch: Batch) -> None:
    analysis, pins = batch.analysis, batch.pins or default_pins(batch.analysis)
    design = {"samples": analysis.study.samples, "settings": tables.settings_table(analysis)}
    batch.files["report.html"] = html_report(analysis, pins)
    batch.files["slides.pptx"] = slide_deck(analysis, pins)
    leading = dict(sorted(batch.tables.items(), key=lambda named: named[0] != "pathways"))
    batch.files["results.xlsx"] = excel_workbook(analysis, leading | design)


def _summarise(batch: Batch) -> None:
    analysis = batch.analysis
    counts = {"de_genes": lambda window: analysis.calls(window).counts.to_dict()}
    if analysis.settings.specificity:
        counts["de_genes_between_controls"] = lambda window: analysis.control_counts(window).to_dict()
    for key, count in counts.items():
        with suppress(InputError):
            batch.summary[key] = tables.per_analysis(analysis, count, [])
    for name, table in tables.per_analysis(analysis, analysis.pathways, []).items():
        window = analysis.windows[name]
        batch.notes += [f"{name}: {note}" for note in (*warnings(analysis, window), *caveats(analysis, window))]
        batch.headlines.append(hits_sentence(analysis, window, table))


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
        specificity=not options.no_specificity,
    )

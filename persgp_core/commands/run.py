"""`persgp run`: the personalised pathway analysis."""

from argparse import Namespace
from contextlib import suppress

import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.commands.batch import project_of, write_results
from persgp_core.errors import InputError
from persgp_core.methods.base import Output
from persgp_core.pathways.names import readable
from persgp_core.results.caveats import caveats, warnings
from persgp_core.results.groups import against_reference, groups_sentence, other_groups
from persgp_core.results.replication import read_pathway_table, replication
from persgp_core.results.scan import scan_windows, window_scan
from persgp_core.results.sentences import gene_set_sentence, hits_sentence, scan_sentence
from persgp_core.results.subtypes import patient_subtypes
from persgp_core.results.themes import pathway_themes
from persgp_core.runtime.terminal import progress_bars
from persgp_core.settings import TIME_COURSE
from persgp_core.sharing import tables
from persgp_core.sharing.pins import default_pins
from persgp_core.sharing.slides import slide_deck
from persgp_core.sharing.summary import resolved_settings
from persgp_core.sharing.web_page import html_report
from persgp_core.sharing.workbook import workbook_of


def main(options: Namespace) -> None:
    with progress_bars():
        project, reading_time = project_of(options)
        analysis, files = project.analysis, {}
        output = Output(notes=list(analysis.study.notes), seconds={"read": reading_time})
        # Whatever can be refused without scores is refused now.
        for window in analysis.windows.values():
            analysis.check_testable(window)
        other_study = None if options.replicate is None else read_pathway_table(options.replicate)
        with output.timed("score"):
            output.tables |= tables.gene_tables(analysis, output.notes)
            with suppress(InputError):  # the caveats say why the paper's test did not run
                output.tables |= tables.score_tables(analysis) | {"pairs": tables.pair_table(analysis)}
        output.summary["settings"] = resolved_settings(analysis)
        try:
            output.summary["gene_sets"] = gene_set_sentence(analysis)
        except InputError as error:
            output.headlines.append(f"No pathway was tested, so only the gene tables were written. {error}")
        else:
            _add_pathways(analysis, output)
            _add_checks(analysis, output, options, other_study)
        if options.report:
            with output.timed("report"):
                pins = project.pins or default_pins(analysis)
                for name, make in (("report.html", html_report), ("slides.pptx", slide_deck)):
                    try:
                        files[name] = make(analysis, pins)
                    except InputError as error:
                        output.headlines.append(f"{name} was not written. {error}")
                files["results.xlsx"] = workbook_of(analysis, output.tables, pins)
    write_results(options, analysis, output, files)


def _add_pathways(analysis: Analysis, output: Output) -> None:
    with output.timed("enrich"), suppress(InputError):
        tables.per_analysis(analysis, analysis.enrichment, [])
    with output.timed("specificity"):
        output.tables |= tables.pathway_tables(analysis, output.notes)
    with output.timed("compare"):
        output.tables |= tables.comparison_tables(analysis, output.notes)
    _summarise(analysis, output)
    if other_groups(analysis.study):
        with output.timed("groups"), suppress(InputError):
            output.tables["groups"] = against_reference(analysis)
            output.headlines.append(groups_sentence(analysis, output.tables["groups"]))


def _add_checks(
    analysis: Analysis, output: Output, options: Namespace, other_study: dict[str, pd.DataFrame] | None
) -> None:
    if options.robustness:
        with output.timed("robustness"):
            output.tables |= tables.robustness_tables(analysis, output.notes)
    if options.scan:
        with output.timed("scan"):
            layout = options.scan, options.scan_width, options.scan_to_event
            output.tables["scan"] = window_scan(analysis, *layout)
            output.headlines.append(scan_sentence(analysis, output.tables["scan"], scan_windows(analysis, *layout)))
    if other_study is not None:
        other = other_study.get(TIME_COURSE, next(iter(other_study.values())))
        result = replication(analysis.pathways(), other, pathway_themes(analysis)["theme"], analysis.settings.fdr)
        output.tables |= {"replication": result.pathways, "replication_themes": result.themes}
        output.summary["replication"] = {"spearman": result.rho, "p": result.p, "pathways": len(result.pathways)}
        output.summary["replication"]["themes"] = result.themes["verdict"].to_dict()
        output.headlines.append(result.sentence)
        output.headlines += [f"  {readable(str(name))}: {own}" for name, own in result.themes["verdict"][:10].items()]


def _summarise(analysis: Analysis, output: Output) -> None:
    counts = {"de_genes": lambda window: analysis.calls(window).counts.to_dict()}
    if analysis.settings.specificity:
        counts["de_genes_between_controls"] = lambda window: analysis.control_counts(window).to_dict()
    for key, count in counts.items():
        with suppress(InputError):
            output.summary[key] = tables.per_analysis(analysis, count, [])
    for name, table in tables.per_analysis(analysis, analysis.pathways, []).items():
        window = analysis.windows[name]
        output.notes += [f"{name}: {note}" for note in (*warnings(analysis, window), *caveats(analysis, window))]
        output.headlines.append(hits_sentence(analysis, window, table))
        with suppress(InputError):  # too few cases
            output.headlines.append(patient_subtypes(analysis, window).sentence)

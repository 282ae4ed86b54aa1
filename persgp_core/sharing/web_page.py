"""The report: one HTML file with interactive charts, which asks the network for nothing."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date

from persgp_core.analysis import Analysis
from persgp_core.charts.renderer import rendered
from persgp_core.errors import InputError
from persgp_core.pathways.hits import CONTROLS
from persgp_core.results.caveats import caveats, warnings
from persgp_core.results.sentences import gene_set_notes, hits_sentence, study_sentence
from persgp_core.results.themes import by_theme, themes_of
from persgp_core.sharing import provenance
from persgp_core.sharing.pins import Pin, default_pins
from persgp_core.sharing.summary import versions
from persgp_core.sharing.tables import pair_table, per_analysis, settings_table
from persgp_core.sharing.templates import template

_MOST_THEMES = 100


def html_report(analysis: Analysis, pins: Sequence[Pin] = ()) -> bytes:
    """The report: one page that works offline.

    Args:
        analysis: The study and its settings.
        pins: The findings to show; by default, the leading ones.

    Returns:
        The HTML file's bytes.
    """
    notes = [*analysis.study.notes, *gene_set_notes(analysis)]
    results = []
    with suppress(InputError):
        for name, hits in per_analysis(analysis, analysis.hits, notes).items():
            window = analysis.windows[name]
            test = analysis.deciding_test(window)
            leaders = by_theme(hits, themes_of(analysis, window, test, hits.index))
            rows = leaders.head(_MOST_THEMES).reset_index().to_dict("records")
            results.append(
                {
                    "sentence": hits_sentence(analysis, window, analysis.pathways(window)),
                    "warnings": warnings(analysis, window),
                    "against_controls": test == CONTROLS,
                    "rows": rows,
                    "themes": len(leaders),
                }
            )
            notes += [f"{name}: {note}" for note in caveats(analysis, window)]
    paragraph = provenance.methods_paragraph(analysis)
    page: str = template("report.html.jinja").render(
        analysis=analysis,
        design=study_sentence(analysis.study),
        today=date.today().isoformat(),
        pins=pins or default_pins(analysis),
        results=results,
        pairs=pair_table(analysis).to_dict("records")[:200] if analysis.study.pairs else [],
        notes=notes,
        paragraph=paragraph,
        references=provenance.references_of(paragraph),
        settings=settings_table(analysis)["value"].to_dict(),
        versions=versions(),
        command=provenance.reproducing_command(analysis),
        vega=rendered([("javascript_bundle", ["window.vegaEmbed = vegaEmbed;"], {})])[0].decode(),
    )
    return page.encode(errors="replace")

"""Reports, themes and project files."""

import tempfile
from pathlib import Path

import persgp_core as pg
from benchmarks.measure import paper_sets, paper_simulation, seconds, set_sources, show, write_study
from persgp_core.pathways.themes import group_hits


def main():
    for name, export in (("report", pg.html_report), ("deck", pg.slide_deck)):
        flu, made = pg.open_sample("flu"), []
        elapsed = seconds(lambda export=export, flu=flu, made=made: made.append(export(flu)))
        show(f"Default {name}, flu, nothing cached", elapsed, against=f"{len(made[0]) / 1e6:.1f} MB")

    analysis = pg.Analysis(paper_simulation().study(), paper_sets())
    hits, counts = analysis.enrichment().index[:2500], analysis.calls().de.sum(axis=1)
    show("Group 2,500 hits into themes", seconds(lambda: group_hits(analysis.background(), counts, hits), 3))
    with tempfile.TemporaryDirectory() as folder:
        paths, project = write_study(paper_simulation(), folder), Path(folder, "study.persgp")
        pg.save_project(project, analysis)
        loading = seconds(lambda: (pg.load_study(**paths), pg.load_gene_sets(*set_sources())), 3)
        show("Reopen a project", seconds(lambda: pg.open_project(project), 3), loading, "loading its files")

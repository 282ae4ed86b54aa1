"""`persgp score`: new subjects against a project's controls."""

from argparse import Namespace
from dataclasses import replace

import pandas as pd

from persgp_core.commands.batch import cache_of, write_results
from persgp_core.commands.results_folder import check_writable
from persgp_core.methods.base import Output
from persgp_core.results.new_subjects import FOR_RESEARCH, score_subjects
from persgp_core.results.sentences import patient_sentence
from persgp_core.runtime.arrays import numbered
from persgp_core.runtime.terminal import progress_bars
from persgp_core.sharing.csv_files import safe_file_name
from persgp_core.sharing.project_files import open_project
from persgp_core.sharing.subject_page import subject_report


def main(options: Namespace) -> None:
    check_writable(options.out)
    analysis, output = replace(open_project(options.project).analysis, cache=cache_of(options)), Output()
    with progress_bars(), output.timed("score"):
        scored = score_subjects(analysis, options.expression, options.samples)
    output.tables |= {"patient_pathways": scored.pathways, "patient_genes": scored.genes}
    output.notes += scored.notes
    output.headlines += [*(patient_sentence(name, own) for name, own in scored.profiles.items()), FOR_RESEARCH]
    with output.timed("report"):
        stems = pd.Series([safe_file_name(f"report-{name}") for name in scored.profiles], dtype="str")
        # Names that differ only in case are one file on Windows and macOS.
        stems = stems.where(~stems.str.lower().duplicated(), numbered(stems.str.lower()))
        files = {
            f"{stem}.html": subject_report(analysis, scored, name)
            for stem, name in zip(stems, scored.profiles, strict=True)
        }
    write_results(options, replace(analysis, study=replace(analysis.study, readings=scored.readings)), output, files)

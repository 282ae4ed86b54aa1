"""`persgp peep`, and the command of every other method in the catalogue."""

from argparse import Namespace
from dataclasses import asdict

from persgp_core.commands.batch import project_of, write_results
from persgp_core.methods.catalogue import OTHER_METHODS
from persgp_core.runtime.terminal import progress_bars
from persgp_core.settings import SHARED_BY_ALL_METHODS


def main(options: Namespace) -> None:
    method = OTHER_METHODS[options.command]
    with progress_bars():
        project, reading_time = project_of(options, method.all_groups)
        analysis = project.analysis
        output = method.output(analysis)
    shared = {name: getattr(analysis.settings, name) for name in SHARED_BY_ALL_METHODS}
    output.summary["settings"] = asdict(analysis.settings.part(method.key)) | shared
    output.seconds["read"] = reading_time
    # These methods use no pairs, so what was said about them would only confuse.
    output.notes[:0] = [note for note in analysis.study.notes if note not in analysis.study.pairing_notes]
    write_results(options, analysis, output)

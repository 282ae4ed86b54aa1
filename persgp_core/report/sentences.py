"""Results in a sentence, for pages and reports alike."""

from persgp_core.analysis import Analysis
from persgp_core.errors import counted
from persgp_core.study.records import CASE, CONTROL, Study


def study_sentence(study: Study) -> str:
    people = " and ".join(
        counted(len(study.subjects_in(group)), group) for group in (CASE, CONTROL) if group in study.labels
    )
    sentence = f"{counted(len(study.features), 'feature')} in {counted(len(study.samples), 'sample')} from {people}"
    if not study.has_time:
        return f"{sentence}, with no time axis."
    span = f"{study.times.min():.4g} to {study.times.max():.4g} {study.time_unit or 'time units'}"
    return f"{sentence}, sampled from {span}" + (f", in {counted(len(study.pairs), 'pair')}." if study.pairs else ".")


def gene_set_sentence(analysis: Analysis) -> str:
    """Needs no scores."""
    genes = analysis.gene_map()
    usable = analysis.sets_within(genes).sets
    return (
        f"{genes.keys.isin(analysis.gene_sets.genes).mean():.0%} of the study's {len(genes.names):,} genes "
        "are in the gene sets. "
        f"{len(usable):,} of {len(analysis.gene_sets):,} sets have at least {analysis.settings.min_size} of them."
    )

"""Three or more groups: each against the controls."""

from contextlib import suppress
from dataclasses import replace

import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.errors import InputError, counted
from persgp_core.pathways.hits import CONFIRMED
from persgp_core.reading.choices import CASE, CONTROL
from persgp_core.reading.groups import group_labels
from persgp_core.settings import Window
from persgp_core.study.build import revise
from persgp_core.study.records import Study

_COLUMNS = ["status", "specificity_fdr", "specificity_p", "pattern", "log2_difference", "cases", "leading_genes"]


def other_groups(study: Study) -> list[str]:
    """The sheet's groups beyond the cases and the controls."""
    labels = group_labels(study.dataset.sheet[str(study.settled.columns["group"])])
    return sorted(set(labels) - {"", *study.labels.values()}) if len(study.labels) == 2 else []


def against_reference(analysis: Analysis, window: Window | None = None) -> pd.DataFrame:
    """Test each group of the sheet against the controls.

    Args:
        analysis: The study and its settings.
        window: A `Window`, or None for the whole time course.

    Returns:
        By group and pathway, the test against controls. Each group has its own FDR; one that is too small is absent.
    """
    study, tables = analysis.study, {}
    with suppress(InputError):
        tables[study.labels[CASE]] = analysis.against_controls(window)
    for group in other_groups(study):
        with suppress(InputError):
            revised = revise(study, case=group, control=study.labels[CONTROL], pairs=None)
            tables[group] = replace(analysis, study=revised).against_controls(window)
    if not tables:
        raise InputError("No group can be tested against the controls: that takes 4 people in each.")
    return pd.concat(tables, names=["group"])[_COLUMNS]


def groups_sentence(analysis: Analysis, table: pd.DataFrame) -> str:
    study, hits = analysis.study, (table["status"] == CONFIRMED).groupby("group", sort=False).sum()
    found = [f"{group} has {counted(count, 'hit')}" for group, count in hits.items()]
    untested = [
        f"{group} cannot be tested" for group in (study.labels[CASE], *other_groups(study)) if group not in hits
    ]
    return f"Against {study.labels[CONTROL]}: {'; '.join(found + untested)}."

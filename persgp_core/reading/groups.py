"""The labels of a sample sheet, and which group is the case."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from persgp_core.errors import InputError, listing
from persgp_core.reading.table import MISSING_WORDS, simplified

_CONTROL_WORDS = (
    r"controls?|ctrl|ctr|ctl|healthy(controls?)?|hc|normal|mock|untreated|placebo|vehicle|sham|uninfected|"
    r"asymptomatic|asx|unaffected|wt|wildtype"
)
_CASE_WORDS = r"cases?|patients?|diseased?|affected"


def is_control_word(label: str) -> bool:
    return re.fullmatch(_CONTROL_WORDS, simplified(label)) is not None


def one_spelling(cells: "pd.Series[str]", missing: frozenset[str] = frozenset([""])) -> "pd.Series[str]":
    """Labels that differ only in letter case, spacing or a full stop become their commonest spelling."""
    counts = Counter(cells.to_list())
    spaced = {cell: re.sub(r"\s+", " ", unicodedata.normalize("NFKC", cell).casefold()) for cell in counts}
    keys = {cell: re.sub(r"([^\d.])\.$", r"\1", key) for cell, key in spaced.items()}
    commonest = {keys[cell]: cell for cell in sorted(counts, key=lambda own: (-counts[own], own), reverse=True)}
    spelt = ["" if keys[cell] in missing else commonest[keys[cell]] for cell in cells.to_list()]
    return pd.Series(spelt, cells.index, dtype="str", name=cells.name)


def group_labels(cells: "pd.Series[str]") -> "pd.Series[str]":
    """ND, null, none and - can be real treatments. So can NA, if without it there would be one group."""
    labels = one_spelling(cells)
    unknown = MISSING_WORDS - {"nd", "null", "none", "-"}
    blanked = np.array([label != "" and label.lower() in unknown for label in labels.to_list()], dtype=bool)
    known = labels.mask(blanked, "") if blanked.any() else labels
    if blanked.any() and len(set(known) - {""}) < 2 and blanked.mean() >= 0.25:
        return labels
    return known


def guess_groups(labels: Sequence[str], case: str | None, control: str | None) -> tuple[str | None, str | None]:
    """From the labels' meaning, never from their order."""

    def chosen(given: str | None, words: str) -> str | None:
        if given is None:
            found = [label for label in labels if re.fullmatch(words, simplified(label))]
            found = [
                label for label in found if label.casefold() not in {str(case).casefold(), str(control).casefold()}
            ]
            return found[0] if len(found) == 1 else None
        if match := [label for label in labels if label.casefold() == given.strip().casefold()]:
            return match[0]
        raise InputError(f"There is no group {given!r} in the sample sheet. Its groups are {listing(labels)}.")

    case, control = chosen(case, _CASE_WORDS), chosen(control, _CONTROL_WORDS)
    if len(labels) == 2 and (case is None) != (control is None):
        other = next(label for label in labels if label not in (case, control))
        return case or other, control or other
    if len(labels) == 1 and control is None:
        return labels[0], None
    return case, control

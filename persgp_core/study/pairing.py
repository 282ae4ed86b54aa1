"""Who is compared with whom."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from persgp_core.errors import InputError, listing
from persgp_core.reading.choices import CASE, CONTROL, Pair


def natural_order(name: str) -> list[tuple[int, str]]:
    """P2 before P10."""
    return [(len(part.lstrip("0")) if part.isdigit() else 0, part.lstrip("0")) for part in re.split(r"(\d+)", name)]


def in_order(pairs: Iterable[Pair]) -> tuple[Pair, ...]:
    return tuple(sorted(pairs, key=lambda pair: (natural_order(pair.name), pair.name)))


def pairs_of_labels(labels: Mapping[str, Sequence[str]], groups: "pd.Series[str]") -> list[Pair]:
    """A label with several cases gives each of them a pair with the label's controls."""
    members: dict[str, dict[str, list[str]]] = defaultdict(lambda: {CASE: [], CONTROL: []})
    for subject, group in groups.items():
        for label in labels.get(str(subject), ()):
            members[label][group].append(str(subject))
    return [
        Pair(label if len(own[CASE]) == 1 else f"{label} {case}", case, tuple(own[CONTROL]))
        for label, own in members.items()
        for case in own[CASE]
    ]


def checked_pairs(
    pairs: Sequence[Pair], groups: "pd.Series[str]", dropped: set[str], dropped_pairs: set[str]
) -> tuple[Pair, ...]:
    """Less what was dropped, and less the pairs that are then incomplete."""
    if repeated := [name for name, count in Counter(pair.name for pair in pairs).items() if count > 1 or not name]:
        raise InputError(
            f"Each pair needs a name of its own, and {listing(map(repr, repeated))} is not one. Rename it."
        )
    kept = []
    for pair in pairs:
        for subject, group in zip(pair.subjects, [CASE, *[CONTROL] * len(pair.controls)], strict=True):
            if subject not in dropped and groups.get(subject) != group:
                raise InputError(f"Pair {pair.name}: {subject} is not a {group} of this study. Choose one that is.")
        controls = tuple(sorted(set(pair.controls) - dropped))
        if controls and pair.case not in dropped and pair.name not in dropped_pairs:
            kept.append(Pair(pair.name, pair.case, controls))
    return in_order(kept)


def shared_subjects(pairs: Iterable[Pair]) -> list[str]:
    uses = Counter(subject for pair in pairs for subject in pair.subjects)
    return sorted(subject for subject, count in uses.items() if count > 1)


def pairing_notes(pairs: Sequence[Pair], visit_counts: "pd.Series[int]") -> list[str]:
    notes = []
    paired = {subject for pair in pairs for subject in pair.subjects}
    if unpaired := [subject for subject in visit_counts.index if subject not in paired]:
        notes.append(f"In no pair, so left out of the paired analysis: {listing(unpaired, 30)}.")
    if short := [subject for subject, count in visit_counts.items() if count < 3 and subject in paired]:
        notes.append(f"Fewer than 3 samples, too few for a curve of their own: {listing(short, 30)}.")
    if shared := shared_subjects(pairs):
        notes.append(
            f"Pairs that share a subject ({listing(shared)}) are not independent. The pathway test stays valid as a "
            "comparison of gene sets, because it moves a gene's calls in all pairs together. But a shared control's "
            "own quirks recur in all its pairs, so agreement between those pairs is weaker evidence."
        )
    return notes

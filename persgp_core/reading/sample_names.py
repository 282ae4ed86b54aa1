"""Matching the sheet's sample names to a file's, which tools like to rewrite."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence


def plain_name(name: str) -> str:
    """Without the folder and ending of a read or array file, or MaxQuant's prefix."""
    file = re.fullmatch(r"(?i)(?:.*[/\\])?(.+?)(?:[._]?Aligned\S*|[._]sorted)?\.(?:bam|sam|cram|cel)(?:\.gz)?", name)
    return file[1] if file else name.removeprefix("LFQ intensity ")


def _as_r_writes(name: str) -> str:
    dotted = re.sub(r"\W", ".", unicodedata.normalize("NFKC", plain_name(name).removeprefix("Intensity ")).casefold())
    return re.sub(r"^x(?=[\d._])", "", dotted)


def _as_excel_writes(name: str) -> str:
    return re.sub(r"^0*(\d+)(\.0+)?$", r"\1", name)


_SPELLINGS: tuple[Callable[[str], str], ...] = (str, plain_name, _as_r_writes, _as_excel_writes)


class NameMatcher:
    """Exact names first. A looser spelling counts only where it fits one name on each side."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = [name for name in dict.fromkeys(names) if name]
        self._by_spelling = [_grouped(self.names, spelling) for spelling in _SPELLINGS]

    def match(self, cells: Sequence[str]) -> dict[str, str]:
        """Cell -> sheet name."""
        matched: dict[str, str] = {}
        left = [cell for cell in dict.fromkeys(cells) if cell]
        for spelling, names in zip(_SPELLINGS, self._by_spelling, strict=True):
            if len(matched) == len(self.names):
                break
            taken = set(matched.values())
            for key, alike in _grouped(left, spelling).items():
                free = [name for name in names.get(key, ()) if name not in taken]
                if len(alike) == len(free) == 1:
                    matched[alike[0]] = free[0]
            left = [cell for cell in left if cell not in matched]
        return matched


def _grouped(names: Iterable[str], spelling: Callable[[str], str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[spelling(name)].append(name)
    return groups

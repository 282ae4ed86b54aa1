"""Matching the sheet's sample names to a file's, which tools like to rewrite."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

_ENDINGS = (
    r"(?i)(?:[._]?Aligned\S*|[._]sorted)?\.(?:bam|sam|cram|cel|raw|d|mzml|wiff|dia|htrms)(?:\.dia)?(?:\.gz)?$"
    r"|[._-]?(?:ReadsPerGene\.out\.tab|(?:htseq)?[._-]?(?:counts?)?\.(?:txt|tsv|csv|tab|counts?|htseq|sf)|genes\.results)"
    r"(?:\.gz)?$"
)


def plain_name(name: str) -> str:
    """Without the folder and ending of a read, array, spectrum or count file, or Spectronaut's number."""
    stem, endings = re.subn(_ENDINGS, "", name, count=1)
    return re.sub(r"^\[\d+\] ", "", re.split(r"[/\\]", stem)[-1] if endings else name)


def plain_names(names: Sequence[str]) -> dict[str, str]:
    """Where files are all called alike, as in S1/quant.sf, the last folder that differs names the sample."""
    plain = {name: plain_name(name) for name in names}
    for alike in _grouped(plain, plain.__getitem__).values():
        folders = zip(*(reversed(re.split(r"[/\\]", name)[:-1]) for name in alike), strict=False)
        if len(alike) > 1 and (telling := next((own for own in folders if len(set(own)) == len(alike)), None)):
            plain |= dict(zip(alike, telling, strict=True))
    return plain


def _as_r_writes(name: str) -> str:
    dotted = re.sub(r"\W", ".", unicodedata.normalize("NFKC", plain_name(name)).casefold())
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
        plain = plain_names(left)
        for spelling, names in zip(_SPELLINGS, self._by_spelling, strict=True):
            if len(matched) == len(self.names):
                break
            taken = set(matched.values())
            spelt = {cell: spelling(cell if spelling is str else plain[cell]) for cell in left}
            for key, alike in _grouped(left, spelt.__getitem__).items():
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

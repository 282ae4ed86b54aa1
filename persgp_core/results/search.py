"""Finding pathways and genes by what a user types."""

import re
from contextlib import suppress
from difflib import get_close_matches

import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.errors import InputError
from persgp_core.pathways.names import readable

_GREEK = str.maketrans({"\u03b1": "alpha", "β": "beta", "\u03b3": "gamma", "κ": "k"})
_SPELT_OUT = {"NFKAPPAB": "NFKB", "INTERLEUKIN": "IL", "SIGNALLING": "SIGNALING"}


def matching(analysis: Analysis, table: pd.DataFrame, query: str) -> pd.DataFrame:
    """The pathways that hold every word of the query, in their name or among their measured genes."""
    sets = analysis.study_sets
    for word in re.findall(r"[^\s,;]+", query):
        names = _letters(table.index + " " + table.index.map(readable))
        found = names.str.contains(_letters(pd.Index([word]))[0], regex=False)
        with suppress(InputError):
            if (column := sets.genes.get_indexer(pd.Index([analysis.gene_named(word).upper()]))[0]) >= 0:
                found |= table.index.isin(sets.names[sets.members[:, [column]].nonzero()[0]])
        table = table[found]
    return table


def why_absent(analysis: Analysis, typed: str) -> str:
    """Of a gene that the study lacks."""
    described, key = analysis.study.dataset.matrix.descriptions, typed.strip().upper()
    if any((cells.str.upper() == key).any() for _, cells in described.items()):
        return f"{typed} is in your file, but was filtered out: it has too few reads."
    return f"{typed} was not measured in this study, or goes by another name."


def gene_suggestions(ranked: pd.Index, typed: str, most: int = 6) -> list[str]:
    """Genes that complete an unknown name, or are spelt nearly like it; otherwise the leading genes."""
    keys, key = ranked.str.upper(), typed.upper()
    if key in keys:
        return list(ranked[:most])
    near = ranked[keys.str.contains(key, regex=False)]
    if near.empty:
        near = ranked[keys.get_indexer(pd.Index(get_close_matches(key, keys.to_list(), most, 0.7)))]
    return list((ranked if near.empty else near)[:most])


def _letters(names: pd.Index) -> pd.Index:
    """So that NF-kB finds NF_KAPPAB, and IL-6 finds INTERLEUKIN_6."""
    letters: pd.Index = names.str.translate(_GREEK).str.upper().str.replace(r"[\s_().:/-]", "", regex=True)
    for long, short in _SPELT_OUT.items():
        letters = letters.str.replace(long, short)
    return letters

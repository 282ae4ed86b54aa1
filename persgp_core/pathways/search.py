"""Finding pathways and genes by what a user types."""

import pandas as pd


def matching(table: pd.DataFrame, query: str, genes: str) -> pd.DataFrame:
    """The pathways whose name, or list in the column `genes`, holds every word of the query."""
    for word in query.upper().replace("_", " ").split():
        in_name = table.index.str.upper().str.contains(word, regex=False)
        table = table[in_name | (";" + table[genes].str.upper() + ";").str.contains(f";{word};", regex=False)]
    return table


def gene_suggestions(ranked: pd.Index, typed: str, most: int = 6) -> list[str]:
    """Genes that complete an unknown name; otherwise the leading genes."""
    keys = ranked.str.upper()
    completions = ranked[keys.str.contains(typed.upper(), regex=False)]
    return list((ranked if typed.upper() in keys or completions.empty else completions)[:most])

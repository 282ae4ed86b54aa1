"""Which column names the genes, and in which kind of identifier. The values decide; identifiers are always text."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from persgp_core.errors import InputError, counted, listing
from persgp_core.reading import gene_names
from persgp_core.reading.choices import IdKind
from persgp_core.reading.records import GENE_SEPARATOR, Matrix
from persgp_core.reading.spreadsheet_dates import repair_dates
from persgp_core.reading.table import simplified
from persgp_core.runtime.arrays import is_among

_SYMBOL_HEADER = r"\w*(symbols?|genes?|genenames?|hgnc|assignment)"
_ENTREZ_HEADER = r"\w*(entrez|ncbi)\w*|geneid"
_NO_GENE = ["", "NA", "N/A", "#N/A", "NaN", "nan", "null", "NULL", "None", "-", "--", "---"]
_SEPARATORS = r"\s*(?:///|[;,|])\s*"
_LIST = r"[^;,|]*///.*|\d+(\s*[;,|]\s*\d+)+|[\w.@?-]{2,}(\s*[;,|]+\s*[\w.@-]{2,})+[;,|]?|\?\|\d+"
_JUDGED_CELLS = 400
_LEAST_SHARE = 0.2  # under it, matches are chance: many short words are some gene's alias
_LOOKUPS: dict[IdKind, Callable[["pd.Series[str]"], "pd.Series[str]"]] = {
    "symbols": gene_names.from_names,
    "ensembl": gene_names.from_ensembl,
    "accessions": gene_names.from_accessions,
    "entrez": gene_names.from_entrez,
}


@dataclass(frozen=True)
class Genes:
    names: pd.Index  # per feature: '', a gene, or several joined by GENE_SEPARATOR
    column: str
    kind: IdKind
    current: Mapping[str, str]  # in upper case: a former name or alias, which stays as typed -> the sets' symbol
    known: float  # the share of features that name a known gene
    notes: tuple[str, ...]


def is_gene_header(header: str) -> bool:
    return bool(re.fullmatch(f"{_SYMBOL_HEADER}|{_ENTREZ_HEADER}", simplified(header)))


def kind_of(cells: "pd.Series[str]", header: str = "") -> tuple[IdKind, float]:
    """The kind of id that most cells hold, and the share of the filled cells that it explains."""
    ids = _split(_spread(cells))
    ids = ids[~ids.index.duplicated()]
    if ids.empty:
        return "typed", 0.0
    shares: dict[IdKind, float] = {"symbols": float(gene_names.is_symbol(ids).mean())}
    if shares["symbols"] < 0.5:
        shares |= {kind: float(_LOOKUPS[kind](ids).notna().mean()) for kind in _LOOKUPS if kind != "symbols"}
        if shares["entrez"] and not _are_entrez(cells, header):
            shares["entrez"] = 0.0
        # Aliases are looked up only if the cells might be names at all.
        if max(shares.values()) < 0.5 and ids.str.fullmatch(r"[A-Z][A-Z\d-]{1,9}").mean() > 0.5:
            shares["symbols"] = float(gene_names.from_names(ids).notna().mean())
    kind = max(shares, key=shares.__getitem__)
    return (kind, shares[kind]) if shares[kind] >= _LEAST_SHARE else ("typed", 0.0)


def symbols_of(ids: "pd.Series[str]", kind: IdKind) -> "pd.Series[str]":
    """Missing where the id is unknown. Files mix kinds, so those that cannot be mistaken are always tried."""
    symbols = pd.Series(None, ids.index, dtype="str")
    rodent = kind == "symbols" and gene_names.species_of(_spread(ids)) != "human"
    if kind == "typed" or rodent:  # a human alias says nothing of a rodent's gene
        return ids if rodent else symbols
    for own in dict.fromkeys([kind, "symbols", "ensembl", "accessions"]):
        if (unknown := symbols.isna().to_numpy()).any():
            symbols[unknown] = _LOOKUPS[own](ids[unknown].reset_index(drop=True)).array
    return symbols


def identify_genes(matrix: Matrix, column: str | None, kind: IdKind | None) -> Genes:
    """What is given stands."""
    described = matrix.descriptions
    if column is not None and column not in described:
        raise InputError(f"There is no gene column {column}. Choose among {listing(described.columns, 12)}.")
    column = column or _gene_column(matrix)
    cells, notes = described[column], list[str]()
    if kind is None:
        is_platform_id = matrix.probe_ids and column == described.columns[0]
        kind = "typed" if is_platform_id else kind_of(cells, column)[0]
    if column not in matrix.annotation_columns:
        cells = cells.where(cells != "", described.iloc[:, 0])
    ids = _split(cells)
    symbols = symbols_of(ids, kind)
    is_former = (symbols.notna() & (symbols != ids)).to_numpy(copy=True)
    is_former[is_former] = gene_names.from_names(ids[is_former].reset_index(drop=True)).notna()
    current = _current_symbols(ids[is_former], symbols[is_former], symbols[~is_former], notes)
    names = _joined(repair_dates(symbols.where(~is_former).fillna(ids), notes), cells.index)
    if nameless := int((names == "").sum()):
        where = "the annotation gives none" if column in matrix.annotation_columns else f"the column {column} is empty"
        notes.append(
            f"{nameless:,} of {counted(len(names), 'feature')} have no gene, as {where}. No pathway uses them."
        )
    known = symbols.index[symbols.notna()].nunique() / len(cells)
    return Genes(pd.Index(names, name="gene"), column, kind, current, known, tuple(notes))


def _current_symbols(
    former: "pd.Series[str]", symbols: "pd.Series[str]", others: "pd.Series[str]", notes: list[str]
) -> dict[str, str]:
    """A gene counts once in a set, so a former name stands for it only if no other name in the study does."""
    names = pd.DataFrame({"former": former.str.upper().array, "symbol": symbols.str.upper().array})
    if len(names):
        names = names[~is_among(names["symbol"], others.str.upper())].drop_duplicates("symbol")
    if len(names):
        examples = listing((names["former"] + " as " + names["symbol"])[:3])
        count = counted(len(names), "former name or alias", "former names or aliases")
        notes.append(f"Matched {count} to the gene sets, such as {examples}.")
    return dict(zip(names["former"], names["symbol"], strict=True))


def _gene_column(matrix: Matrix) -> str:
    """The one that names most known genes. If none does, as in other species, the header has to tell."""
    described = matrix.descriptions
    candidates = list(matrix.annotation_columns or described.columns)
    if matrix.probe_ids and len(candidates) > 1 and not matrix.annotation_columns:
        del candidates[0]
    if len(candidates) == 1:
        return candidates[0]
    kinds = {name: kind_of(described[name], name) for name in candidates}
    filled = {name: float((~_spread(described[name]).isin(_NO_GENE)).mean()) for name in candidates}
    # Symbols are what the user wants to see, so they win unless they name far fewer genes.
    scores = {name: share * filled[name] * (1.5 if kind == "symbols" else 1) for name, (kind, share) in kinds.items()}
    named = [name for name in candidates if is_gene_header(name) and filled[name]]
    if not (best := max(scores.values())):
        return (named or candidates)[0]
    rivals = [name for name in candidates if scores[name] > 0.9 * best]
    rivals = [name for name in rivals if name in named] or rivals
    first, *others = (_first_symbols(described[name], kinds[name][0]) for name in rivals)
    if any((other == first).sum() < 0.5 * min(other.count(), first.count()) for other in others):
        raise InputError(
            f"The columns {listing(rivals)} all name genes, but different ones. Say which is the feature's own "
            "(--gene-column NAME)."
        )
    return rivals[0]


def _first_symbols(cells: "pd.Series[str]", kind: IdKind) -> "pd.Series[str]":
    ids = _split(judged := _spread(cells))
    return symbols_of(ids[~ids.index.duplicated()], kind).str.upper().reindex(judged.index)


def _are_entrez(cells: "pd.Series[str]", header: str) -> bool:
    """Most small numbers are some gene's id. Row numbers match no better than their neighbours do."""
    if re.fullmatch(_ENTREZ_HEADER, simplified(header)):
        return True
    ids = _split(cells)
    numbers = ids[ids.str.fullmatch(r"\d{1,12}")].astype("int64").drop_duplicates().reset_index(drop=True)
    if len(numbers) >= max(2, (np.ptp(numbers) + 1) / 2):  # they run on with hardly a gap
        return False
    if numbers.median() < 100:  # chromosomes, or counts of something
        return False
    own, neighbours = (
        gene_names.from_entrez(_spread((numbers + step).astype("str"))).notna().mean() for step in (0, 1)
    )
    return bool(own >= 0.97 or (own >= 0.5 and own - neighbours >= 0.15))


def _spread(cells: "pd.Series[str]") -> "pd.Series[str]":
    return cells.iloc[:: 1 + len(cells) // _JUDGED_CELLS]


def _split(cells: "pd.Series[str]") -> "pd.Series[str]":
    """An entry per id, under its cell's label. 1,3-Diaminopropane is no list."""
    several = cells.str.contains("[;,|/]").to_numpy(copy=True)
    several[several] = cells[several].str.fullmatch(_LIST)
    parts = cells[several].str.split(_SEPARATORS, regex=True).explode().astype("str")
    ids = pd.concat([cells[~several], parts]) if several.any() else cells
    return gene_names.without_version(ids[~ids.isin(_NO_GENE)])


def _joined(genes: "pd.Series[str]", index: pd.Index) -> "pd.Series[str]":
    repeated = genes.index.duplicated(keep=False)
    joined = genes[repeated].groupby(level=0).agg(lambda own: GENE_SEPARATOR.join(dict.fromkeys(own)))
    return pd.concat([genes[~repeated], joined]).reindex(index).fillna("").astype("str")

"""Feature ids and annotation cells -> gene symbols. Identifiers are always text."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd

from persgp_core.errors import InputError, counted, listing
from persgp_core.reading.records import GENE_SEPARATOR
from persgp_core.reading.table import Table, simplified
from persgp_core.runtime.installation import SAMPLE_DATA

GENE_COLUMNS = (
    *("genesymbol", "genesymbols", "symbol", "hgncsymbol", "gene", "genename", "genenames"),
    *("externalgenename", "genes", "ilmngene", "geneassignment"),
)
_OTHER_GENE_COLUMNS = ("entrez", "entrezid", "entrezgeneid", "geneid", "ensembl", "ensemblgeneid")
_FEATURE_COLUMNS = ("feature", "id", "idref", "probe", "probeid", "probesetid")
_NO_GENE = ["", "NA", "N/A", "#N/A", "NaN", "nan", "null", "NULL", "None", "-", "--", "---"]

_MONTHS = {"mar": 3, "mär": 3, "mrz": 3, "sep": 9, "oct": 10, "okt": 10, "dec": 12, "dez": 12}
_DATE_SHAPES = (
    r"(?P<day>\d{1,2})[-./ ] ?(?P<month>mar|mär|mrz|sep|oct|okt|dec|dez)t?(?:[-./ ]\d{2,4})?",
    r"(?P<month>mar|mär|mrz|sep|oct|okt|dec|dez)[-./ ](?P<day>\d{1,2})",
    r"\d{4}-(?P<month>\d\d)-(?P<day>\d\d)(?:[ t]00:00:00)?",
    r"\d{1,2}/\d{1,2}/\d{2,4}",
)
_ANY_DATE = "|".join(re.sub(r"\?P<\w+>", "", shape) for shape in _DATE_SHAPES)


def annotation_words(row: Sequence[str]) -> int:
    return len({simplified(cell) for cell in row[:100]} & {*GENE_COLUMNS, *_OTHER_GENE_COLUMNS, *_FEATURE_COLUMNS})


def annotated_genes(annotation: Table, ids: "pd.Series[str]") -> "pd.Series[str]":
    """Each id's gene cell. The annotation's feature column is whichever holds most of the ids."""
    gene_column = annotation.find((*GENE_COLUMNS, *_OTHER_GENE_COLUMNS))
    if gene_column is None:
        raise InputError(
            f"{annotation.name} has no gene column among {listing(annotation.header)}. "
            "Name its columns feature and gene."
        )
    keys = _lookup_keys(ids)
    candidates = [at for at in range(min(len(annotation.header), 40)) if at != gene_column]
    found = {at: int(keys.isin(_lookup_keys(annotation.text(at))).sum()) for at in candidates}
    if not any(found.values()):
        raise InputError(
            f"No feature of the matrix ({listing(ids, 3)}) is in {annotation.name} "
            f"({listing(annotation.text(0, 3), 3)}). Choose the annotation of this platform."
        )
    features = _lookup_keys(annotation.text(max(found, key=found.__getitem__)))
    genes = annotation.text(gene_column).set_axis(pd.Index(features))
    if simplified(annotation.header[gene_column]) == "geneassignment":
        # Affymetrix: 'transcript // symbol // title /// transcript // symbol // ...'
        genes = genes.str.findall(r"(?:^|/// )[^/]* // (\S+)").str.join(GENE_SEPARATOR).astype("str")
    repeated = genes.index.duplicated(keep=False)
    joined = genes[repeated].sort_values().groupby(level=0).agg(GENE_SEPARATOR.join)
    return keys.map(pd.concat([genes[~repeated], joined])).fillna("").astype("str")


def resolve_genes(cells: "pd.Series[str]", notes: list[str], may_be_entrez: bool = True) -> "pd.Series[str]":
    """Symbols for each cell, several joined by GENE_SEPARATOR; '' where it names none."""
    several = cells.str.contains(r"///|[;,|]")
    parts = cells[several].str.split(r"\s*(?:///|[;,|])\s*", regex=True).explode().astype("str")
    genes = pd.concat([cells[~several], parts])
    genes = _repair_dates(symbols_of(genes[~genes.isin(_NO_GENE)], notes, may_be_entrez), notes)
    repeated = genes.index.duplicated(keep=False)
    joined = genes[repeated].groupby(level=0).agg(lambda own: GENE_SEPARATOR.join(dict.fromkeys(own)))
    return pd.concat([genes[~repeated], joined]).reindex(cells.index).fillna("").astype("str")


def symbols_of(ids: "pd.Series[str]", notes: list[str], may_be_entrez: bool = True) -> "pd.Series[str]":
    """Human Ensembl and Entrez ids become symbols; other ids stay, less Ensembl's version."""
    ids = _without_version(ids)
    numbers = ids[ids.str.fullmatch(r"\d{1,12}")].astype("int64").unique()
    # Row and probe numbers run on with hardly a gap; Entrez ids do not.
    entrez = may_be_entrez and len(numbers) > 0 and len(numbers) < max(2, (np.ptp(numbers) + 1) / 2)
    for kind, present in (("Ensembl", ids.str.startswith("ENSG").any()), ("Entrez", entrez)):
        if present and (count := int((symbols := ids.map(_id_map(kind.lower()))).notna().sum())):
            notes.append(f"Turned {counted(count, f'human {kind} id')} into gene symbols.")
            ids = ids.where(symbols.isna(), symbols)
    return ids


def symbol_share(cells: "pd.Series[str]") -> float:
    """The share of cells that are human gene symbols."""
    return float(np.mean([cell.upper() in _symbols() for cell in cells]))


@cache
def _symbols() -> frozenset[str]:
    return frozenset(_id_map("entrez").str.upper().to_list())


def numbered(names: "pd.Series[str]") -> "pd.Series[str]":
    """Repeats become 'name (2)', 'name (3)'."""
    while names.duplicated().any():
        copy = names.groupby(names).cumcount()
        names = names.where(copy == 0, names + " (" + (copy + 1).astype("str") + ")")
    return names


def _without_version(ids: "pd.Series[str]") -> "pd.Series[str]":
    return ids.str.replace(r"^(ENS[A-Z]*\d+)\.\d+(_PAR_Y)?$", r"\1", regex=True)


def _lookup_keys(ids: "pd.Series[str]") -> "pd.Series[str]":
    return _without_version(ids.str.upper())


@cache
def _id_map(kind: str) -> "pd.Series[str]":
    table = pd.read_csv(SAMPLE_DATA / "gene_sets" / "id_map.tsv.gz", sep="\t", dtype="str", keep_default_na=False)
    return table[(table[kind] != "") & (table[kind] != table["symbol"])].drop_duplicates(kind).set_index(kind)["symbol"]


def _repair_dates(genes: "pd.Series[str]", notes: list[str]) -> "pd.Series[str]":
    dates = genes[genes.str.lower().str.fullmatch(_ANY_DATE)].unique()
    repairs = {date: gene for date in dates if (gene := _gene_of_date(date))}
    if repairs:
        shown = (f"{date} as {gene.partition(GENE_SEPARATOR)[0]}" for date, gene in repairs.items())
        notes.append(f"Read gene names that a spreadsheet had turned into dates: {listing(shown)}.")
    if unclear := [date for date in dates if date not in repairs]:
        notes.append(f"Gene names that look like dates and are ambiguous, so left as they are: {listing(unclear)}.")
    return genes.replace(repairs) if repairs else genes


def _gene_of_date(cell: str) -> str | None:
    """The current and the former symbol, so that gene sets of either age match."""
    parts = next(found for shape in _DATE_SHAPES if (found := re.fullmatch(shape, cell.lower()))).groupdict()
    # 2006-09-01 may be 'Sep-06' read as a month of 2006, or SEPT1 read in that year.
    if not parts or re.match(r"20(0[1-9]|1[0-5])-\d\d-01", cell):
        return None
    month, day = _MONTHS.get(parts["month"]) or int(parts["month"]), int(parts["day"])
    if month == 9 and 1 <= day <= 14:
        return f"SEPTIN{day}{GENE_SEPARATOR}SEPT{day}"
    if month == 3 and 3 <= day <= 11:  # 1-Mar and 2-Mar may be MARC or MARCH
        return f"MARCHF{day}{GENE_SEPARATOR}MARCH{day}"
    return {(9, 15): f"SELENOF{GENE_SEPARATOR}SEP15", (12, 1): f"DELEC1{GENE_SEPARATOR}DEC1"}.get((month, day))

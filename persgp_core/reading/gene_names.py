"""What the bundled tables know of genes. Human genes go by the symbols of the bundled gene sets."""

from functools import cache

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from persgp_core.runtime.installation import SAMPLE_DATA

RODENTS = ("mouse", "rat")
_ACCESSION = r"[OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d(?:[A-Z][A-Z\d]{2}\d){1,2}|[NX][MRP]_\d+"
_VERSIONED = rf"^(ENS[A-Z]*\d+|{_ACCESSION})(?:\.\d+(?:_PAR_Y)?|-\d+)$"


def without_version(ids: "pd.Series[str]") -> "pd.Series[str]":
    """And without a protein's isoform."""
    return ids.str.replace(_VERSIONED, r"\1", regex=True) if ids.str.contains(r"[.-]\d").any() else ids


def is_symbol(names: "pd.Series[str]") -> "pd.Series[bool]":
    """Of a human gene, in any letter case."""
    return pd.Series(_symbols().get_indexer(pd.Index(names.str.upper())) >= 0, names.index)


def from_names(names: "pd.Series[str]") -> "pd.Series[str]":
    """A human symbol as typed, or the symbol for a former name or an alias of one gene only; else missing."""
    known = is_symbol(names)
    return names if known.all() else names.where(known, _looked_up(names[~known].str.upper(), _by_other_name()))


def from_accessions(ids: "pd.Series[str]") -> "pd.Series[str]":
    """Of UniProt and RefSeq."""
    fitting = ids[ids.str.fullmatch(_ACCESSION)]
    return (_looked_up(fitting, _by_accession()) if len(fitting) else fitting).reindex(ids.index)


def from_ensembl(ids: "pd.Series[str]") -> "pd.Series[str]":
    """A rodent's gene keeps its own symbol."""
    found = [ids[:0]]
    if (human := ids.str.startswith("ENSG")).any():
        found.append(_looked_up(ids[human], _keyed("id_map", "ensembl")))
    if (rodent := ids.str.match("ENS(MUS|RNO)G")).any():
        found.append(_looked_up(ids[rodent], _keyed("rodent_orthologues", "ensembl")))
    return pd.concat(found).reindex(ids.index)


def from_entrez(ids: "pd.Series[str]") -> "pd.Series[str]":
    """A rodent's gene keeps its own symbol."""
    numbers = ids[ids.str.fullmatch(r"\d+")]
    if numbers.empty:
        return numbers.reindex(ids.index)
    symbols = _looked_up(numbers, _by_entrez())
    if symbols.isna().mean() > 0.5:
        symbols = symbols.fillna(_looked_up(numbers, _keyed("rodent_orthologues", "entrez")))
    return symbols.reindex(ids.index)


def symbol_for(typed: str) -> str:
    """In upper case: the human gene that a search means, or else what was typed."""
    name = without_version(pd.Series([typed.strip().upper()], dtype="str"))
    found = (lookup(name).dropna() for lookup in (from_names, from_ensembl, from_accessions, from_entrez))
    return next((symbols for symbols in found if len(symbols)), name).iloc[0].upper()


def species_of(symbols: "pd.Series[str]") -> str:
    """Mouse and rat symbols are written like Stat1. The two differ in some, which decides between them."""
    if not (symbols.str.match(r"[A-Z][a-z]|[A-Z]\d+[a-z]").mean() > 0.5):
        return "human"
    table = _table("rodent_orthologues")
    counts = {species: symbols.isin(table["symbol"][table["species"] == species]).sum() for species in RODENTS}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] > 0.3 * len(symbols) else "human"


@cache
def orthologues(species: str) -> pd.DataFrame:
    """symbol (upper case), human: each rodent gene with its best supported human orthologues."""
    table = _table("rodent_orthologues").query("species == @species")
    support = table["support"].astype(int)
    best = table[support == support.groupby(table["symbol"]).transform("max")]
    human = _looked_up(best["human_entrez"], _by_entrez()).fillna(best["human_symbol"])
    return pd.DataFrame({"symbol": best["symbol"].str.upper(), "human": human.str.upper()})


def _looked_up(keys: "pd.Series[str]", table: "pd.Series[str]") -> "pd.Series[str]":
    return pd.Series(table.array.take(table.index.get_indexer(pd.Index(keys)), allow_fill=True), keys.index)


@cache
def _table(name: str) -> pd.DataFrame:
    columns = ("symbol", "entrez", "ensembl", "name", "accession", "human_entrez", "support", "current")
    table: pd.DataFrame = pyarrow.csv.read_csv(
        SAMPLE_DATA / "gene_sets" / f"{name}.tsv.gz",
        parse_options=pyarrow.csv.ParseOptions(delimiter="\t", quote_char=False),
        convert_options=pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.large_string())),
    ).to_pandas()
    return table


@cache
def _keyed(name: str, key: str) -> "pd.Series[str]":
    return _table(name).drop_duplicates(key).set_index(key)["symbol"]


@cache
def _symbols() -> pd.Index:
    symbols: pd.Index = pd.Index(_table("id_map")["symbol"].str.upper().unique(), dtype=object)
    return symbols


@cache
def _by_entrez() -> "pd.Series[str]":
    names = _table("human_names")
    both: pd.Series[str] = pd.concat(
        [_keyed("id_map", "entrez"), names[names["current"] == "1"].set_index("entrez")["name"]]
    )
    return both[~both.index.duplicated()]


@cache
def _by_other_name() -> "pd.Series[str]":
    """A name that is some gene's current symbol means that gene."""
    names = _table("human_names").assign(name=lambda table: table["name"].str.upper())
    current = names[names["current"] == "1"].drop_duplicates("name")
    former = names[~names["name"].isin(current["name"])].drop_duplicates(["name", "entrez"])
    sure = pd.concat([current, former.drop_duplicates("name", keep=False)])
    return _looked_up(sure["entrez"], _by_entrez()).set_axis(pd.Index(sure["name"]))


@cache
def _by_accession() -> "pd.Series[str]":
    table = _table("human_accessions").drop_duplicates("accession")
    return _looked_up(table["entrez"], _by_entrez()).set_axis(pd.Index(table["accession"]))

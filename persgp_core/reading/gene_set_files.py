"""Gene set files, and the bundled collections."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from itertools import zip_longest

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from persgp_core.errors import InputError
from persgp_core.reading import limits
from persgp_core.reading.formats.delimited import split_rows
from persgp_core.reading.gene_sets import GeneSets, collection_of, merged
from persgp_core.reading.identifiers import symbol_share
from persgp_core.reading.source import File, Source, open_file, origin_of
from persgp_core.reading.table import clean
from persgp_core.runtime.installation import SAMPLE_DATA

BUNDLED = {"hallmark": "Hallmark", "reactome": "Reactome", "go_bp": "GO biological process"}
DEFAULT_COLLECTIONS = ("hallmark", "reactome")

SetSource = Source | GeneSets | Mapping[str, Iterable[str]]


def load_gene_sets(*sources: SetSource) -> GeneSets:
    """Read and merge collections of gene sets.

    Args:
        sources: Files, dictionaries, or the names hallmark, reactome and go_bp. By default, the first two.

    Returns:
        The sets of all of them.
    """
    return merged([_collection(source) for source in sources or DEFAULT_COLLECTIONS])


def _collection(source: SetSource) -> GeneSets:
    if isinstance(source, GeneSets):
        return source
    if isinstance(source, Mapping):
        return _of_lists("Own sets", source, source.values())
    sets = _bundled(source) if isinstance(source, str) and source in BUNDLED else _read_file(open_file(source))
    return replace(sets, origins={sets.collections[0]: origin_of(source)})


def _read_file(file: File) -> GeneSets:
    text = file.text()
    if text.lstrip().startswith("{") or ".json" in file.name.lower():
        return _read_json(file, text)
    if file.name.lower().removesuffix(".gz").endswith(".gmx"):
        return _read_gmx(file, text)
    sets = pasted_sets(text, file.stem)
    if ".gmt" in file.name.lower() and list(sets.names) == [file.stem] and not text.lstrip().startswith(file.stem):
        raise InputError(
            f"{file.name} holds no gene sets. Each line needs a name, a description and genes, separated by tabs."
        )
    return sets


def pasted_sets(text: str, name: str) -> GeneSets:
    """GMT lines, lines of the form 'Set: gene, gene', or else one list of genes that is called `name`."""
    limits.check_gene_sets(name, text.count("\n") // 2)
    lines = [line for line in text.splitlines() if clean(line) and not line.startswith("#")]
    if lines and all(re.match(r"[^\t,;]+:\s", line) and "\t" not in line for line in lines):
        titled = [line.rpartition(": ") for line in lines]
        return _of_lists(name, [title for title, _, _ in titled], [_words(genes) for _, _, genes in titled])
    delimiter = "\t" if "\t" in text else max(",;", key=text.count)
    rows = pc.split_pattern(pa.array(lines, pa.large_string()), delimiter)
    descriptions = pd.Series(
        [line.split(delimiter, 2)[1] for line in lines[:200] if line.count(delimiter) > 1], dtype="str"
    )
    titles = pd.Series([clean(line.partition(delimiter)[0]) for line in lines], dtype="str")
    if descriptions.empty or min(symbol_share(descriptions.str.strip()), symbol_share(titles[:200])) > 0.5:
        return _of_lists(name, [name], [_words("\n".join(lines))])
    # A line holds a name, a description and genes; people who type one leave the description out.
    return collection_of(name, list(titles), pc.list_slice(rows, 1 if symbol_share(descriptions) > 0.8 else 2))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s,;]+", text)


@cache
def _bundled(key: str) -> GeneSets:
    return pasted_sets(open_file(SAMPLE_DATA / "gene_sets" / f"{key}.gmt.gz").text(), BUNDLED[key])


def _of_lists(collection: str, names: Iterable[object], lists: Iterable[Iterable[object]]) -> GeneSets:
    members = pa.array([[str(gene) for gene in genes] for genes in lists], pa.list_(pa.string()))
    return collection_of(collection, [clean(str(name)) for name in names], members)


def _read_json(file: File, text: str) -> GeneSets:
    """MSigDB's, or simply names and lists."""
    try:
        sets = json.loads(text)
        lists = [entry if isinstance(entry, list) else list(entry["geneSymbols"]) for entry in sets.values()]
        return _of_lists(file.stem, sets, lists)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(
            f"{file.name} is not MSigDB's JSON, in which each set has geneSymbols. Try its GMT file."
        ) from error


def _read_gmx(file: File, text: str) -> GeneSets:
    """GMT turned round: a set per column."""
    lines = [line for line in text.splitlines() if line and not line.startswith("#")]
    rows, _ = split_rows(file.name, lines, "\t" if "\t" in text else max(",;", key=text.count))
    limits.check_values(file.name, 20 * len(rows) * max(map(len, rows), default=0))
    header = next((at for at, row in enumerate(rows) if 2 * sum(map(bool, row)) > max(map(len, rows[:20]))), 0)
    columns = [column for column in zip_longest(*rows[header:], fillvalue="") if column[0]]
    return _of_lists(file.stem, [column[0] for column in columns], [column[2:] for column in columns])

"""Gene set files, and the bundled collections."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import zip_longest

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from persgp_core.errors import InputError, listing
from persgp_core.reading import limits
from persgp_core.reading.choices import IdKind
from persgp_core.reading.formats.delimited import split_rows
from persgp_core.reading.gene_sets import GeneSets, collection_of, merged
from persgp_core.reading.identifiers import is_gene_header, kind_of
from persgp_core.reading.sheet_columns import role_of, role_words
from persgp_core.reading.source import File, Source, open_file, origin_of
from persgp_core.reading.table import clean
from persgp_core.runtime.installation import SAMPLE_DATA

MSIGDB = {"hallmark": "Hallmark", "reactome": "Reactome", "go_bp": "GO biological process"}
BUNDLED = MSIGDB | {"blood_modules": "Blood modules"}
DEFAULT_COLLECTIONS = ("hallmark", "reactome")
_JUDGED_LINES = 200

SetSource = Source | GeneSets | Mapping[str, Iterable[str]]


def load_gene_sets(*sources: SetSource) -> GeneSets:
    """Read and merge collections of gene sets.

    Args:
        sources: Files, dictionaries, or the names hallmark, reactome, go_bp and blood_modules. By default, the
            first two.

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
    if ".gmt" not in file.name.lower():
        return pasted_sets(text, file.stem)
    lines = _lines(text, file.stem)
    _refuse_a_sheet(file.name, lines)
    return _gmt(file.stem, lines)


def pasted_sets(text: str, name: str) -> GeneSets:
    """Lines of the form 'Set: gene, gene', a table, GMT lines, or else one list of genes that is called `name`."""
    lines = _lines(text, name)
    if lines and all(re.match(r"[^\t,;]+:\s", line) and "\t" not in line for line in lines):
        titled = [line.rpartition(": ") for line in lines]
        return _of_lists(name, [title for title, _, _ in titled], [_words(genes) for _, _, genes in titled])
    _refuse_a_sheet(name, lines)
    delimiter = _delimiter(lines)
    rows = split_rows(name, lines[:_JUDGED_LINES], delimiter)[0]
    first, second = ([row[at] for row in rows if len(row) > at] for at in (0, 1))
    if not second or (len(rows) == 1 and (delimiter != "\t" or _are_genes(_words(first[0])))):
        return _one_list(name, lines)
    if not any(second) and any(any(row[2:]) for row in rows):  # empty descriptions
        return _gmt(name, lines)
    if (
        len(rows) > 2
        and len(set(map(len, rows))) == 1
        and (sets := _table(name, split_rows(name, lines, delimiter)[0]))
    ):
        return sets
    if _are_genes(first) and _are_genes(second):
        return _one_list(name, lines)
    # People who type GMT lines leave the description out.
    return _gmt(name, lines, described=not _are_genes(second))


def _lines(text: str, name: str) -> list[str]:
    limits.check_gene_sets(name, text.count("\n") // 2)
    return [line for line in text.splitlines() if clean(line) and not line.startswith("#")]


def _delimiter(lines: list[str]) -> str:
    head = "".join(lines[:_JUDGED_LINES])
    return "\t" if "\t" in head else max(",;", key=head.count)


def _are_genes(cells: Sequence[str]) -> bool:
    kind, share = kind_of(pd.Series(list(filter(None, cells)), dtype="str"))
    return kind != "typed" and share > 0.5


def _refuse_a_sheet(name: str, lines: list[str]) -> None:
    header = re.split(r"[\t,;]", lines[0]) if lines else []
    if {role_of(cell) for cell in header[:100] if len(cell) > 2} >= {"sample", "group"} or role_words(header) >= 4:
        raise InputError(f"{name} looks like a sample sheet ({listing(header, 4)}), not gene sets. Choose a GMT file.")


def _gmt(name: str, lines: list[str], described: bool = True, kind: IdKind | None = None) -> GeneSets:
    """A name, a description and the genes on each line."""
    delimiter = _delimiter(lines)
    rows = pc.split_pattern(pa.array(lines, pa.large_string()), delimiter)
    titles = [clean(line.partition(delimiter)[0]) for line in lines]
    return collection_of(name, titles, pc.list_slice(rows, 2 if described else 1), kind)


def _table(name: str, rows: list[list[str]]) -> GeneSets | None:
    """Genes beside their sets' names or other facts, or a set per column; None if the rows are something else."""
    header, body = rows[0], pd.DataFrame(rows[1:], dtype="str").fillna("")
    with_genes = [at for at in body if _are_genes(list(body[at][:_JUDGED_LINES]))]
    if len(with_genes) == body.shape[1]:
        return None if _are_genes(header) else _of_lists(name, header, body.T.to_numpy())
    words = [at for at in body if at not in with_genes and pd.to_numeric(body[at], errors="coerce").isna().all()]
    labels = [at for at in words if body[at].nunique() <= 0.7 * len(body)]
    if not with_genes and body.shape[1] == 2 and len(labels) == 1:  # genes of a species that we do not know
        with_genes = [at for at in body if at not in labels]
    if (
        not with_genes
        or (len(with_genes) > 1 and not labels)
        or (len(words) == 2 and labels == [1] and with_genes[0] == 2)
    ):
        return None
    genes = with_genes[0]
    if _are_genes([header[genes]]) and not is_gene_header(header[genes]):  # type: ignore[call-overload]
        body = pd.DataFrame(rows, dtype="str").fillna("")
    if not labels:
        return _of_lists(name, [name], [body[genes]])
    sets = body[genes].groupby(body[labels[0]], sort=False).agg(list)
    return replace(_of_lists(name, sets.index, sets), notes=(f"{name} was read as a table of genes and their sets.",))


def _one_list(name: str, lines: list[str]) -> GeneSets:
    """A name on a line of its own may have spaces, unless they separate genes."""
    words = _words("\n".join(lines))
    is_one_a_line = len(lines) > 1 and not _are_genes(words) and not any("\t" in line or ", " in line for line in lines)
    genes = lines if is_one_a_line else words
    return _of_lists(name, [name], [genes[1:] if len(genes) > 1 and is_gene_header(genes[0]) else genes])


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s,;]+", text)


@cache
def _bundled(key: str) -> GeneSets:
    lines = open_file(SAMPLE_DATA / "gene_sets" / f"{key}.gmt.gz").text().splitlines()
    return _gmt(BUNDLED[key], lines, kind="typed" if key in MSIGDB else "symbols")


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
    lines = [line for line in text.strip("\r\n").splitlines() if not line.startswith("#")]  # a description may be blank
    rows, _ = split_rows(file.name, lines, _delimiter(lines))
    limits.check_values(file.name, 20 * len(rows) * max(map(len, rows), default=0))
    header = next((at for at, row in enumerate(rows) if 2 * sum(map(bool, row)) > max(map(len, rows[:20]))), 0)
    columns = [column for column in zip_longest(*rows[header:], fillvalue="") if column[0]]
    return _of_lists(file.stem, [column[0] for column in columns], [column[2:] for column in columns])

"""One count file per sample, from HTSeq, STAR, salmon, kallisto, RSEM or featureCounts -> one table."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from persgp_core.errors import InputError, counted, listing
from persgp_core.reading import limits
from persgp_core.reading.formats.delimited import read_delimited
from persgp_core.reading.numbers import numeric_columns, read_numbers
from persgp_core.reading.sample_names import plain_names
from persgp_core.reading.source import File, Source, open_file, stored_file
from persgp_core.reading.table import TOTAL, Table, table_of_frame
from persgp_core.runtime.work import in_parallel

# What the tools call their result, among the logs and other files that they write beside it.
_RESULTS = ("quant.genes.sf*", "quant.sf*", "abundance.tsv*", "*ReadsPerGene.out.tab*", "*.genes.results*")
_TABLES = (".txt", ".tsv", ".csv", ".tab", ".counts", ".count", ".htseq", ".gz")
_COUNT_COLUMNS = ("numreads", "estcounts", "expectedcount", "count", "counts")
# Comments, and lines of one cell, above the counts. With no header there, the first gene would be taken for one.
_PREAMBLE = r"(?:(?:#[^\r\n]*+|[^\t,;\r\n]*+[\t,; ]*+)[\r\n]){0,30}\s*"
_STAR_COLUMNS = ("unstranded", "forward", "reverse")


def files_in(folder: Path) -> list[File]:
    """Named by their place in the folder, which may be what tells the samples apart."""
    paths = next(filter(None, (sorted(folder.rglob(pattern)) for pattern in _RESULTS)), None)
    paths = paths or sorted(path for path in folder.rglob("[!.]*") if path.suffix in _TABLES and path.is_file())
    limits.check_samples(folder.name, len(paths))
    return [replace(stored_file(path), name=path.relative_to(folder).as_posix()) for path in paths]


def joined_table(sources: Sequence[Source], name: str) -> Table:
    files = [replace(stored_file(own), name=str(own)) if not isinstance(own, File) else own for own in sources]
    read = list(zip(files, in_parallel("Reading", _counts, files), strict=True))
    usable = [(file.name, counts) for file, counts in read if counts is not None]
    if len(usable) < 2:
        raise InputError(
            f"Fewer than two files of {name} hold one sample's counts. Give a file per sample, or a matrix."
        )
    paths, first = [path for path, _ in usable], usable[0][1]
    if len(set(paths)) < len(paths):
        raise InputError(f"Several files are called {paths[0]}. Name each after its sample, or upload their folder.")
    limits.check_values(name, len(first) * len(usable))
    if unlike := [path for path, own in usable if own.shape != first.shape or not own.index.isin(first.index).all()]:
        raise InputError(
            f"{listing(unlike)} lists other features than {paths[0]}. Was it cut short, or counted otherwise?"
        )
    column = _strand([counts for _, counts in usable]) if first.shape[1] > 1 else first.columns[0]
    samples = plain_names(paths)
    frame = pd.DataFrame({samples[path]: counts[column] for path, counts in usable}).rename_axis("feature")
    notes = [f"Joined {counted(len(usable), 'file')}, one per sample."]
    if first.shape[1] > 1:
        notes.append(f"Of STAR's three columns, the {column} counts were used, judging by where the reads lie.")
    if skipped := [file.name for file, counts in read if counts is None]:
        notes.append(f"Not one sample's counts, so not used: {listing(skipped)}.")
    sheet = pd.DataFrame({"sample": frame.columns}, dtype="str")
    return replace(table_of_frame(frame, name), sample_sheet=sheet, notes=tuple(notes))


def _counts(file: File) -> pd.DataFrame | None:
    """By feature; None if the file holds something else."""
    text = open_file(file).text()
    text = text[re.match(_PREAMBLE, text).end() :]  # type: ignore[union-attr]
    first = re.match(r"[^\r\n]*", text)[0]  # type: ignore[index]
    cells = re.split(r"[\t,;]", first.replace('"', "").rstrip("\t,;"))
    if len(cells) in (2, 4) and pd.to_numeric(pd.Series(cells[1:]), errors="coerce").notna().all():  # no header
        header = ["feature", *(_STAR_COLUMNS if len(cells) == 4 else ["count"])]
        text = max("\t,;", key=first.count).join(header) + "\n" + text
    try:
        table = read_delimited(file.name, text, lambda _: 0, short_rows_allowed=True)
    except InputError:
        return None
    if (named := table.find(_COUNT_COLUMNS)) is not None:
        columns = [named]
    elif tuple(table.header[1:]) == _STAR_COLUMNS:
        columns = [1, 2, 3]
    elif len(table.header) == 2 or (len(table.header) == 7 and table.header[0] == "Geneid"):
        columns = [len(table.header) - 1]
    else:
        return None
    table = table.rows(~table.text(0).str.fullmatch(f"|{TOTAL}").to_numpy())
    ids = table.text(0)
    if numeric_columns(table, columns) != columns or ids.duplicated().any():
        return None
    names = list(_STAR_COLUMNS) if len(columns) > 1 else ["count"]
    return pd.DataFrame(read_numbers(table, columns, ids.__getitem__).T, pd.Index(ids), names)


def _strand(samples: list[pd.DataFrame]) -> str:
    """A stranded library has nearly all of its reads on one strand."""
    reads = pd.DataFrame([own[~own.index.str.startswith("N_")].sum() for own in samples]).sum()
    forward = reads["forward"] / max(reads["forward"] + reads["reverse"], 1)
    return "forward" if forward > 0.8 else "reverse" if forward < 0.2 else "unstranded"

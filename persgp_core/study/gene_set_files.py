"""Gene set files, and the bundled collections."""

from collections.abc import Iterable, Mapping
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from persgp_core.installation import SAMPLE_DATA
from persgp_core.study import limits
from persgp_core.study.gene_sets import GeneSets, collection_of, merged
from persgp_core.study.source import Source, open_file
from persgp_core.study.table import clean

BUNDLED = {"hallmark": "Hallmark", "reactome": "Reactome", "go_bp": "GO biological process"}
DEFAULT_COLLECTIONS = ("hallmark", "reactome")

SetSource = Source | GeneSets | Mapping[str, Iterable[str]]


def load_gene_sets(*sources: SetSource) -> GeneSets:
    """From files, dictionaries, or the names hallmark, reactome and go_bp. By default, the first two."""
    return merged([_collection(source) for source in sources or DEFAULT_COLLECTIONS])


def _collection(source: SetSource) -> GeneSets:
    if isinstance(source, GeneSets):
        return source
    if isinstance(source, Mapping):
        return _of_mapping("Own sets", source)
    if isinstance(source, str) and source in BUNDLED:
        return _bundled(source)
    file = open_file(source)
    return _read_gmt(file.stem, file.text())


@cache
def _bundled(key: str) -> GeneSets:
    return _read_gmt(BUNDLED[key], open_file(SAMPLE_DATA / "gene_sets" / f"{key}.gmt.gz").text())


def _of_mapping(collection: str, sets: Mapping[str, Iterable[str]]) -> GeneSets:
    members = pa.array([[str(gene) for gene in genes] for genes in sets.values()], pa.list_(pa.string()))
    return collection_of(collection, [clean(str(name)) for name in sets], members)


def _read_gmt(collection: str, text: str) -> GeneSets:
    """Each line: name, description, genes. A spreadsheet may have changed the tabs into commas or semicolons."""
    limits.check_gene_sets(collection, text.count("\n") // 2)
    lines = [line for line in text.splitlines() if clean(line) and not line.startswith("#")]
    delimiter = "\t" if "\t" in text else max(",;", key=text.count)
    rows = pc.split_pattern(pa.array(lines, pa.large_string()), delimiter)
    names = [clean(line.partition(delimiter)[0]) for line in lines]
    return collection_of(collection, names, pc.list_slice(rows, 2))

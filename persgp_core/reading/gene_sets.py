"""Named sets of genes. Genes are held in upper case, so that letter case never decides a match."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from persgp_core.errors import InputError, listing
from persgp_core.reading import limits
from persgp_core.reading.choices import IdKind
from persgp_core.reading.gene_names import without_version
from persgp_core.reading.identifiers import kind_of, symbols_of
from persgp_core.reading.table import PADDING
from persgp_core.runtime.arrays import numbered
from persgp_core.runtime.digest import digest


@dataclass(frozen=True, eq=False)
class GeneSets:
    """Named sets of genes, from `load_gene_sets`. `sets[name]` lists one's genes, and `names` the sets."""

    names: pd.Index  # unique
    collections: pd.Index  # per set
    genes: pd.Index
    members: sparse.csr_array  # (sets, genes)
    notes: tuple[str, ...] = ()
    origins: Mapping[str, str] = field(default_factory=dict)  # collection -> how a command line would name it

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, name: str) -> list[str]:
        return list(self.genes[self.members[[self.names.to_list().index(name)]].indices])

    @cached_property
    def digest(self) -> str:
        return digest(self.names, self.collections, self.genes, self.members.indptr, self.members.indices)

    def called(self, collection: str) -> "GeneSets":
        """As one collection of that name."""
        return replace(self, collections=pd.Index([collection] * len(self)))

    def of_collections(self, kept: Sequence[str]) -> "GeneSets":
        rows = np.flatnonzero(self.collections.isin(kept))
        return replace(self, names=self.names[rows], collections=self.collections[rows], members=self.members[rows])


def collection_of(collection: str, names: Sequence[str], members: pa.ListArray, kind: IdKind | None = None) -> GeneSets:
    """From each set's cells as they were read. Names may still repeat; `merged` settles that."""
    limits.check_gene_sets(collection, len(names))
    cells = pc.dictionary_encode(pc.list_flatten(members))
    # Enrichr writes 'GENE,weight'.
    spellings = (
        pd.Series(cells.dictionary, dtype="str")
        .str.strip(PADDING)
        .str.replace(r"^([^,]+),[-\d.eE]*$", r"\1", regex=True)
    )
    ids = without_version(spellings)
    symbols = symbols_of(ids, kind or kind_of(ids)[0]).fillna(ids)
    gene_of, genes = pd.factorize(symbols.str.upper().replace("", None), sort=True)
    columns = gene_of[cells.indices.to_numpy()]
    rows = pc.list_parent_indices(members).to_numpy()
    matrix = _membership(rows[columns >= 0], columns[columns >= 0], (len(names), len(genes)))
    filled = np.flatnonzero(np.diff(matrix.indptr))
    if not len(filled):
        raise InputError(
            f"{collection} holds no gene sets. In a GMT file each line is a name, a description and the genes, "
            "separated by tabs."
        )
    set_names = pd.Index(list(names), dtype="str")[filled]
    return GeneSets(set_names, pd.Index([collection] * len(filled)), pd.Index(genes), matrix[filled])


def merged(parts: Sequence[GeneSets]) -> GeneSets:
    """One collection of all, by name. Sets of one name are merged if identical, and else numbered."""
    if not parts:
        raise InputError("No gene sets are chosen. Choose a collection or add a file.")
    limits.check_gene_sets("The collections together", sum(map(len, parts)))
    genes = pd.Index(pd.concat([part.genes.to_series() for part in parts]).unique()).sort_values()
    members = sparse.vstack([_in_columns_of(part, genes) for part in parts], format="csr")
    sets = pd.concat([pd.DataFrame({"name": part.names, "collection": part.collections}) for part in parts])
    sets = sets.reset_index(drop=True).assign(content="")
    notes = [note for part in parts for note in part.notes]
    if len(twins := sets.index[sets["name"].duplicated(keep=False)]):
        sets.loc[twins, "content"] = [digest(members[[row]].indices) for row in twins]
        notes.append(
            "Sets that share a name were merged if identical, and numbered otherwise: "
            f"{listing(sets['name'][twins].unique())}."
        )
    sets = sets.drop_duplicates(["name", "content"]).sort_values(["name", "content"])
    return GeneSets(
        pd.Index(numbered(sets["name"]), name="pathway"),
        pd.Index(sets["collection"]),
        genes,
        sparse.csr_array(members[sets.index.to_numpy()]),
        tuple(dict.fromkeys(notes)),
        {name: origin for part in parts for name, origin in part.origins.items() if name in part.collections},
    )


def _in_columns_of(part: GeneSets, genes: pd.Index) -> sparse.csr_array:
    """Both gene lists are sorted, so each row's indices stay sorted."""
    columns = genes.get_indexer(part.genes).astype(np.int32)[part.members.indices]
    return sparse.csr_array((part.members.data, columns, part.members.indptr), (len(part), len(genes)))


def _membership(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    indices = (rows.astype(np.int32), columns.astype(np.int32))
    matrix = sparse.coo_array((np.ones(len(rows), dtype=np.int32), indices), shape).tocsr()
    matrix.data[:] = 1  # a gene listed twice counts once
    return matrix

"""Features -> genes, and gene sets cut to the genes that were tested."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from persgp_core.errors import InputError, listing
from persgp_core.reading.gene_names import symbol_for
from persgp_core.reading.gene_sets import GeneSets
from persgp_core.reading.records import GENE_SEPARATOR
from persgp_core.runtime.arrays import Bools, Floats, Ints
from persgp_core.runtime.cache import Cache
from persgp_core.runtime.digest import digest
from persgp_core.runtime.steps import step
from persgp_core.study.records import Measurements
from persgp_core.study.set_members import gene_of_features

LARGEST_SET = 65_535  # overlaps are counted in 16 bits


@dataclass(frozen=True)
class GeneMap:
    """Genes in alphabetical order, whatever their letter case, each with its features."""

    names: pd.Index
    features: Ints  # grouped by gene
    starts: Ints  # gene i has features[starts[i]:starts[i + 1]]

    @classmethod
    def of(cls, genes: "pd.Series[str]", tested: Bools | None = None) -> "GeneMap":
        named = (genes != "").to_numpy()
        kept = np.flatnonzero(named if tested is None else named & tested)
        if not len(kept):
            raise InputError("No tested feature has a gene name. Check the annotation's gene column.")
        gene_of, _ = pd.factorize(genes.iloc[kept].str.upper(), sort=True)
        features = kept[np.argsort(gene_of, kind="stable")]
        starts = np.concatenate([[0], np.cumsum(np.bincount(gene_of))])
        return cls(pd.Index(genes.iloc[features[starts[:-1]]], name="gene"), features, starts)

    @property
    def feature_counts(self) -> Ints:
        return np.diff(self.starts)

    @cached_property
    def keys(self) -> pd.Index:
        return self.names.str.upper()

    @cached_property
    def digest(self) -> str:
        return digest(self.names, self.features, self.starts)

    def features_of(self, gene: int) -> Ints:
        return self.features[self.starts[gene] : self.starts[gene + 1]]

    def largest(self, scores: Floats) -> Floats:
        """Per gene, the largest score among its features (rows); NaN if all are untested."""
        return np.fmax.reduceat(scores[self.features], self.starts[:-1], axis=0)

    def any(self, called: Bools) -> Bools:
        """Per gene, whether any of its features (rows) is called."""
        return np.logical_or.reduceat(called[self.features], self.starts[:-1], axis=0)

    def mean(self, values: Floats) -> Floats:
        """Per gene, the mean over those of its features (rows) that are observed."""
        rows = values[self.features]
        observed = ~np.isnan(rows)
        with np.errstate(invalid="ignore"):
            mean: Floats = np.add.reduceat(np.where(observed, rows, 0), self.starts[:-1], axis=0) / np.add.reduceat(
                observed, self.starts[:-1], axis=0, dtype=float
            )
        return mean


def brightest_features(genes: GeneMap, means: Floats) -> Bools:
    """Per feature: whether it has the highest of `means` among its gene's."""
    gene_of = np.repeat(np.arange(len(genes.names)), genes.feature_counts)
    order = np.lexsort((-np.nan_to_num(means[genes.features], nan=-np.inf), gene_of))
    chosen = np.zeros(len(means), dtype=bool)
    chosen[genes.features[order[genes.starts[:-1]]]] = True
    return chosen


@dataclass(frozen=True)
class Background:
    """The genes that a test draws from, and the sets within them."""

    genes: GeneMap
    sets: pd.Index
    collections: pd.Index
    members: sparse.csr_array  # (sets, genes), 1 where the set holds the gene

    @classmethod
    def of(cls, genes: GeneMap, gene_sets: GeneSets, smallest: int, largest: int = LARGEST_SET) -> "Background":
        column = gene_sets.genes.get_indexer(genes.keys)
        shared = np.flatnonzero(column >= 0)
        if not len(shared):
            raise InputError(
                f"No gene of the study ({listing(genes.names, 3)}) is in the gene sets "
                f"({listing(gene_sets.genes, 3)}). Add an annotation file with the columns feature and gene, "
                "or choose gene sets that use the study's identifiers."
            )
        to_background = sparse.csr_array(
            (np.ones(len(shared), dtype=np.int32), (column[shared], shared)),
            shape=(len(gene_sets.genes), len(genes.names)),
        )
        members = gene_sets.members @ to_background
        sizes = np.diff(members.indptr)
        kept = np.flatnonzero((sizes >= smallest) & (sizes <= largest))
        if not len(kept):
            raise InputError(
                f"No gene set has {smallest} to {largest:,} of the study's genes: they share {len(shared):,} in "
                "all. Lower the smallest set size, or check the annotation and the gene sets."
            )
        members = members[kept]
        members.sort_indices()
        return cls(genes, gene_sets.names[kept], gene_sets.collections[kept], members)

    @cached_property
    def digest(self) -> str:
        return digest(self.genes, self.sets, self.collections, self.members.indptr, self.members.indices)

    @property
    def sizes(self) -> Ints:
        return np.diff(self.members.indptr)

    def of_sets(self, rows: Ints) -> "Background":
        return Background(self.genes, self.sets[rows], self.collections[rows], self.members[rows])

    def row_of(self, pathway: str) -> int:
        if pathway not in self.sets:
            raise InputError(f"The set {pathway} was not tested. See the pathway table for those that were.")
        row = self.sets.get_loc(pathway)
        assert isinstance(row, int)
        return row

    def genes_in(self, pathway: str) -> Ints:
        row = self.row_of(pathway)
        return self.members.indices[self.members.indptr[row] : self.members.indptr[row + 1]]

    def overlaps(self, calls: Bools) -> Ints:
        """(sets, columns): how many of each column's called genes each set holds."""
        counts: Ints = self.members @ calls.astype(np.int32)
        return counts

    def named(self, order: Ints) -> pd.api.extensions.ExtensionArray:
        """Per set, those of the genes in `order` that it holds, in that order and joined by ';'."""
        members = self.members[:, order]
        members.sort_indices()
        names = pa.array(self.genes.names[order].to_list(), pa.large_string())
        lists = pa.LargeListArray.from_arrays(members.indptr.astype(np.int64), pc.take(names, members.indices))
        return pd.array(pc.binary_join(lists, pa.scalar(";", pa.large_string())), dtype="str")


@step
def gene_map(cache: Cache, study: Measurements, gene_sets: GeneSets, tested: Bools | None) -> GeneMap:
    return GeneMap.of(gene_of_features(cache, study, gene_sets), tested)


@step
def sets_within(cache: Cache, genes: GeneMap, gene_sets: GeneSets, smallest: int) -> Background:
    return Background.of(genes, gene_sets, smallest)


def features_named(name: str, study: Measurements, genes: GeneMap) -> Ints:
    """The features of a gene, under any of its names or ids; or the feature with that id."""
    typed = name.strip().upper()
    if typed in genes.keys:
        return genes.features_of(genes.keys.get_indexer(pd.Index([typed]))[0])
    if len(found := np.flatnonzero(study.features.str.upper() == typed)):
        return found
    symbol = symbol_for(typed)
    for own in (symbol, *(former for former, current in study.current_symbols.items() if current == symbol)):
        if own in genes.keys:
            return features_named(own, study, genes)
    # Not the gene that the feature counts for, but another that it measures too.
    among = (GENE_SEPARATOR + study.genes.str.upper() + GENE_SEPARATOR).str.contains
    if len(found := np.flatnonzero(among(f"{GENE_SEPARATOR}{typed}{GENE_SEPARATOR}", regex=False))):
        return found
    described = np.any([cells.str.upper() == typed for _, cells in study.descriptions.items()], axis=0)
    if len(found := np.flatnonzero(described)):
        return found
    raise InputError(f"This study has no gene or feature {name}.")

"""Gene sets in the study's own terms: its probes, its former symbols, or its rodent genes."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from persgp_core.reading import gene_names
from persgp_core.reading.gene_sets import GeneSets
from persgp_core.reading.records import GENE_SEPARATOR
from persgp_core.runtime.cache import Cache
from persgp_core.runtime.steps import step
from persgp_core.study.records import Measurements


@step
def gene_of_features(cache: Cache, study: Measurements, gene_sets: GeneSets) -> "pd.Series[str]":
    """One gene per feature, '' for none.

    A name that a set holds whole is not split. Otherwise, of several genes, the one in most sets wins, or the first.
    """
    genes = pd.Series(study.genes, dtype="str")
    for names in _own_names(study, gene_sets):
        unsettled = (genes == "") | genes.str.contains(GENE_SEPARATOR, regex=False)
        genes = genes.mask(unsettled & names.notna(), names)
    several = genes.str.contains(GENE_SEPARATOR, regex=False)
    if several.any():
        set_count = dict(zip(gene_sets.genes, gene_sets.members.sum(axis=0), strict=True))
        set_count |= {former: set_count.get(symbol, 0) for former, symbol in study.current_symbols.items()}
        genes[several] = [
            max(cell.split(GENE_SEPARATOR), key=lambda gene: set_count.get(gene.upper(), 0)) for cell in genes[several]
        ]
    return genes


@step
def sets_for(cache: Cache, study: Measurements, gene_sets: GeneSets) -> GeneSets:
    """The sets, each with the study's genes that its members stand for as well."""
    genes = gene_of_features(cache, study, gene_sets)
    links = [
        pd.DataFrame({"member": names.str.upper(), "gene": genes.str.upper()}) for names in _own_names(study, gene_sets)
    ]
    if current := study.current_symbols:
        links.append(pd.DataFrame({"member": list(current.values()), "gene": list(current)}))
    if (species := gene_names.species_of(genes[genes != ""])) != "human":
        links.append(gene_names.orthologues(species).rename(columns={"human": "member", "symbol": "gene"}))
    if not links:
        return gene_sets
    identical = pd.DataFrame({"member": gene_sets.genes, "gene": gene_sets.genes})
    linked = pd.concat([identical, *links]).dropna().drop_duplicates()
    rows = gene_sets.genes.get_indexer(pd.Index(linked["member"]))
    columns, names = pd.factorize(linked["gene"][rows >= 0], sort=True)
    stands_for = sparse.csr_array((np.ones(len(columns), dtype=np.int32), (rows[rows >= 0], columns)))
    members = gene_sets.members @ stands_for
    members.data[:] = 1
    members.sort_indices()
    return replace(gene_sets, genes=pd.Index(names), members=members)


def _own_names(study: Measurements, gene_sets: GeneSets) -> list["pd.Series[str]"]:
    """For each column that describes the features: those of its cells that are members of a set, but no human gene."""
    foreign = gene_sets.genes[~gene_names.is_symbol(gene_sets.genes.to_series()).to_numpy()]
    columns = (cells.reset_index(drop=True) for _, cells in study.descriptions.items())
    matched = (cells.where(cells.str.upper().isin(foreign)) for cells in columns if len(foreign))
    return [cells for cells in matched if cells.notna().any()]

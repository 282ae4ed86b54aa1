"""Genes that differ between people by genotype or by clone, whatever their health."""

import numpy as np
import pandas as pd

from persgp_core.runtime.arrays import Bools

KINDS = "immunoglobulin, T-cell receptor, HLA and Y-chromosome genes"
_IMMUNOGLOBULIN = r"IG[HKL][VJ]\(?[\dI].*|IGHD\d.*|IGH[ADEGM]\d?[ABCP]?|IG[KL]C\d?"
_T_CELL_RECEPTOR = r"TR[ABDG]([VJD]\d.*|C\d?)"
_LEADING = 10
_HLA = r"HLA-.+|H2-[A-Z].*|RT1-.+"
_Y_CHROMOSOME = (
    r"RPS4Y[12]|DDX3Y|EIF1AY|EIF2S3Y|KDM5D|JARID1D|UTY|USP9Y|ZFY\d?|SRY|PRKY|TMSB4Y|NLGN4Y|TXLNGY|CYORF15[AB]|TBL1Y|AMELY"
    r"|PCDH11Y|TTTY\d+[A-Z]?|TSPY\d+|DAZ[1-4]|RBMY\w+|CDY\d[AB]?|VCY(1B)?|HSFY\d|BPY2[BC]?|PRY2?|TGIF2LY"
)


def are_genotype_genes(genes: pd.Index) -> Bools:
    """Of several in one cell, the first decides."""
    pattern = rf"({_IMMUNOGLOBULIN}|{_T_CELL_RECEPTOR}|{_HLA}|{_Y_CHROMOSOME})( .*)?"
    return np.asarray(genes.str.upper().str.fullmatch(pattern))


def rest_on_genotype(lists: "pd.Series[str]") -> Bools:
    """Per list of genes, strongest first and joined by ';': whether half of the leading ones are such genes."""
    leading = pd.Series([genes.split(";", _LEADING)[:_LEADING] for genes in lists], dtype=object).explode()
    flagged = pd.Series(are_genotype_genes(pd.Index(leading, dtype="str")), leading.index, dtype=float)
    return np.asarray(flagged.groupby(level=0).mean() >= 0.5)

"""Gene set names as people read them."""

import re

_SOURCES = {
    "HALLMARK": "Hallmark",
    "REACTOME": "Reactome",
    "GOBP": "GO",
    "GOMF": "GO MF",
    "GOCC": "GO CC",
    "GO": "GO",
    "KEGG": "KEGG",
    "BIOCARTA": "BioCarta",
    "WP": "WikiPathways",
    "PID": "PID",
}
_ACRONYMS = """DNA RNA MHC ATP ADP GTP GDP TCA TNF TNFA NFKB NF KB JAK STAT MAPK ERK AKT MTOR MYC KRAS RAS WNT TGF
VEGF EGFR FGFR PDGF GPCR TLR TCR BCR HIV SARS UV ER NK IFN IL OAS RIG NOD SRP NMD APC II III IV B T C I
COPI COPII LDL HDL VLDL ECM MET ROBO SUMO NOTCH GABA NMDA CREB FOXO RUNX SMAD BMP RHO ORC DDR HSP IGF"""
_SPELLINGS = {word: word for word in _ACRONYMS.split()} | {
    "MRNA": "mRNA",
    "RRNA": "rRNA",
    "TRNA": "tRNA",
    "MIRNA": "miRNA",
    "GTPASE": "GTPase",
    "GTPASES": "GTPases",
    "DN": "down",
}


def readable(name: str) -> str:
    """HALLMARK_IL6_JAK_STAT3_SIGNALING -> 'IL6 JAK STAT3 signaling (Hallmark)'. Other names stay as typed."""
    source, _, rest = name.partition("_")
    if source not in _SOURCES or not re.fullmatch(r"[A-Z0-9_]+", rest):
        return name
    words = [_SPELLINGS.get(word, word if re.search(r"\d", word) else word.lower()) for word in rest.split("_")]
    if words[0].islower():
        words[0] = words[0].capitalize()
    text = re.sub(r"(?i)\b(class|type|vitamin|cyclin|influenza|kinase) a\b", r"\1 A", " ".join(words))
    return f"{text} ({_SOURCES[source]})"

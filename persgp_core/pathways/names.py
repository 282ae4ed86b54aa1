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
_ACRONYMS = """ABC ABL ADAM ADP AKT ALK AMP AMPA AMPK APC ARF ATP ATR AURKA BIM BRAF CENPA COPI COPII CREB DAG DNA
DSCAM ECM EDA EGFR EMT EPH EPHA EPHB ER ERAD ERBB ERK ESCRT ESR FADD FAS FASL FOXO FYN GABA GLI GPI HIV HOX HRI I IFN
IFNA IFNG IGF II III IKK IL IRF IV JAK KRAS MAPK MET MRAS MTOR MYC NAD NADH NADP NADPH NANOG NCAM NE NFAT NHEJ NIK
NMDA NOD NOTCH NOXA OAS ORC PAK PCNA PDGFRA PERK PKA PTEN PUMA RAB RAC RAF RAS RET RHO RHOA RHOB RHOC RHOD RHOF RHOG
RHOH RHOJ RHOQ RHOU RHOV RIG RIP RISC RNA ROBO RORA ROS RUNX SARS SASP SMAD SNARE SREBF SREBP STAT STING SUMO TAZ TCA
TNFA TOR TRAIL TRIF UDP UPR UTP UV VEGF VIII XIAP"""
_MIXED_CASE = """mRNA mRNAs rRNA tRNA miRNA miRNAs siRNA piRNA snRNA snoRNA ncRNA dsRNA RNAs snRNP hnRNP GTPase
GTPases ATPase cAMP cGMP CoA ChREBP CaMK eNOS FceRI Golgi IgA IgE IgG kappaB pH CoV SMADs ERKs HDACs"""
_SPELLINGS = {word.upper(): word for word in f"{_ACRONYMS} {_MIXED_CASE}".split()} | {"DN": "down"}


def _spelt(word: str) -> str:
    """A word with a digit, or with no vowel, is a symbol."""
    is_symbol = re.search(r"\d", word) or not re.search("[AEIOUY]", word)
    return _SPELLINGS.get(word, word if is_symbol else word.lower())


def readable(name: str) -> str:
    """HALLMARK_IL6_JAK_STAT3_SIGNALING -> 'IL6 JAK STAT3 signaling (Hallmark)'. Other names stay as typed."""
    source, _, rest = name.partition("_")
    if source not in _SOURCES or not re.fullmatch(r"[A-Z0-9_]+", rest):
        return name
    words = [_spelt(word) for word in rest.split("_")]
    if words[0].islower():
        words[0] = words[0].capitalize()
    text = re.sub(r"(?i)\b(class|type|vitamin|cyclin|influenza|kinase) a\b", r"\1 A", " ".join(words))
    return f"{text} ({_SOURCES[source]})"

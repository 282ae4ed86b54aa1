"""The columns of each result table, where their names do not explain them. One name can mean two things."""

from persgp_core.pathways.hits import PATHWAYS
from persgp_core.runtime.columns import Column, Columns

_SIZE = {"size": PATHWAYS["size"]}
_FDR = Column("FDR", "False discovery rate", "%.2g")
_P = Column("p", None, "%.1e")

HITS: Columns = {
    **PATHWAYS,
    "sets": Column("Hits", "Hits that rest on the same genes"),
    "lost_without": Column("Lost without", "Where leaving these out lifts the FDR over the cut-off"),
}
GENES: Columns = {
    "shared_bf": Column("Shared BF", "The log Bayes factor that the groups differ", "%.1f"),
    "log2_difference": PATHWAYS["log2_difference"],
    "cases_beyond": Column("Cases", "Cases in whom the gene is beyond the healthy range"),
    "pairs_de": Column("DE in pairs"),
    "median": Column("Median score", "Over the pairs: the BF-score, or in a window the KL-score", "%.1f"),
    "score ": Column("Score in ", "The gene's BF-score in this pair, or in a window its KL-score", "%.1f"),
}
PATIENTS: Columns = {
    "z": Column("z", "The distance from the controls, in their standard deviations", "%.1f"),
    "own_bf": Column("BF", "The log Bayes factor that this person differs from the controls", "%.1f"),
    "difference": Column("Difference (log2)", "From the healthy course, where it is largest", "%+.2f"),
    "genes_beyond": Column("Genes beyond", "Genes of the set that are beyond the healthy range"),
    "other_cases": Column("Other cases", "Who are beyond the healthy range too, or nearly"),
    "other_controls": Column("Other controls", "Who are beyond the healthy range too, or nearly"),
    "only_here": Column("Only here", "Nobody else comes near the limit"),
    "genes": Column("Genes", "Beyond the healthy range, strongest first", "genes"),
}
SUBTYPES: Columns = {
    "subtype": Column("Group"),
    "stability": Column(
        "Stability", "How well the group comes back from other patients and genes; 1 is always", "%.2f"
    ),
}
MATCHES: Columns = {
    "time_overlap": Column("Overlap of times", "The time when both were followed, over that when either was", "percent")
}
QUALITY: Columns = {"missing": Column("Missing", None, "percent"), "time": Column("Time", None, "%g")}
OVERLAPS: Columns = {"p": Column("p", "Fisher's one-sided test", "%.1e")}
REPLICATION: Columns = {
    "hits": HITS["sets"],
    "replicating": Column("Replicating", "Its hits that pass there too, in the same direction"),
    "log2_difference": Column("Difference here", None, "%+.2f"),
    "other_difference": Column("Difference there", None, "%+.2f"),
    "other_p": Column("p there", None, "%.1e"),
    "other_fdr": Column("FDR there", None, "%.2g"),
}
NOISE: Columns = {
    "level": Column("Noise level", "A multiple of the study's own noise", "%g"),
    "sd": Column("SD (log2)", None, "%.3f"),
}
PREDICTION: Columns = {
    "time": Column("Time", None, "%g"),
    "gp_error": Column("Error of the curve", None, "%.3f"),
    "linear_error": Column("Error of a line", None, "%.3f"),
    "coverage": Column("Inside the band", None, "percent"),
}
ONSETS: Columns = {
    "onset": Column("Onset", "The time of the last sample in the first window that passes"),
    "pattern": PATHWAYS["pattern"],
    "fdr": Column("FDR", "In its best window, over all windows and sets", "%.2g"),
}
PEEP: Columns = {
    **_SIZE,
    "p": _P,
    "fdr": _FDR,
    "cases": Column("Cases", "In whom it is perturbed, or enriched"),
    "log_fc": Column("log2 fold change", "Cases minus controls", "%.2f"),
    "jaccard": Column("Genes shared", "The Jaccard index", "percent"),
    "share_of_pool": Column("Share of the pool", None, "percent"),
    "share_of_groupwise": Column("Share of group-wise DE", None, "percent"),
}
FUNNEL: Columns = {
    **_SIZE,
    "p": _P,
    "subjects": Column("Subjects", "With p under 0.05"),
    "bonferroni": Column("Bonferroni p", None, "%.1e"),
    "p_unweighted": Column("Unweighted p", "The same test with all weights 1 (CAMERA)", "%.1e"),
}
LMMS: Columns = {
    **_SIZE,
    "p": _P,
    "fdr": _FDR,
    "genes": Column("Genes", "Of the set, among those chosen", "genes"),
    "log2_change": Column("Change (log2)", "From the first time, where it is largest", "%+.2f"),
    "log2_difference": Column("Level (log2)", "The first group less the last, over all times", "%+.2f"),
    "log2_largest_difference": Column("Largest (log2)", "The first group less the last, at one time", "%+.2f"),
    "missing": QUALITY["missing"],
    "r_t": Column("R_T", "The spread at one time, over the whole spread", "%.2f"),
    "r_i": Column("R_I", "1 less the spread within a subject, over the whole spread", "%.2f"),
    **{
        f"{kind}_{test}": Column(f"{name} {words}", None, "%.1e")
        for kind, name in (("p", "p"), ("fdr", "FDR"))
        for test, words in (("time", "time"), ("group", "level"), ("group_time", "trend"))
    },
}
TCGSA: Columns = {
    **_SIZE,
    "p": Column("p", "A permutation p-value cannot fall below 1 / (permutations + 1)", "%.1e"),
    "fdr": Column("FDR", "Benjamini-Yekutieli", "%.2g"),
    "lr": Column("Likelihood ratio", None, "%.1f"),
    "p_mixture": Column("Chi-square p", "The published p-value, which is too liberal", "%.1e"),
}

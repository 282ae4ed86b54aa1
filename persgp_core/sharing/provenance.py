"""How the results came about: a methods paragraph, and the command that repeats them."""

import shlex
import subprocess
import sys
from dataclasses import replace

from persgp_core.analysis import Analysis
from persgp_core.controls.labellings import labellings_of
from persgp_core.errors import InputError, counted, listing
from persgp_core.pathways.permutation import FEWEST_SHUFFLES
from persgp_core.reading.choices import CASE, CONTROL, Choices
from persgp_core.reading.gene_set_files import BUNDLED, MSIGDB
from persgp_core.reading.sheet_columns import guess_columns
from persgp_core.results.sentences import exploratory_note
from persgp_core.runtime.installation import VERSION
from persgp_core.settings import NULLS, Priors
from persgp_core.sharing.csv_files import safe_file_name
from persgp_core.study.genotype_genes import KINDS

REFERENCES = {
    "Somani et al. 2020": "Somani J, Ramchandran S, Lähdesmäki H (2020). A personalised approach for identifying "
    "disease-relevant pathways in heterogeneous diseases. npj Systems Biology and Applications 6:17.",
    "Benjamini and Hochberg 1995": "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate. "
    "Journal of the Royal Statistical Society B 57:289-300.",
    "Besag and Clifford 1991": "Besag J, Clifford P (1991). Sequential Monte Carlo p-values. Biometrika 78:301-304.",
    "Robinson and Oshlack 2010": "Robinson MD, Oshlack A (2010). A scaling normalization method for differential "
    "expression analysis of RNA-seq data. Genome Biology 11:R25.",
    "Li et al. 2014": "Li S et al. (2014). Molecular signatures of antibody responses derived from a systems biology "
    "study of five human vaccines. Nature Immunology 15:195-204.",
    "Liberzon et al. 2015": "Liberzon A et al. (2015). The Molecular Signatures Database hallmark gene set collection. "
    "Cell Systems 1:417-425.",
}
_TRANSFORMS = {
    "log2": "Values were used on the log2 scale.",
    "linear": "Linear values were transformed to log2.",
    "counts": (
        "Counts were filtered for expression, scaled by TMM (Robinson and Oshlack 2010) and transformed to log2 CPM."
    ),
}


def methods_paragraph(analysis: Analysis) -> str:
    opening = f"Data were analysed with PersGP {VERSION}. {_TRANSFORMS[analysis.study.scale]}"
    if not analysis.study.dataset.choices.genotype_genes:
        opening += f" The {KINDS} were left out."
    if adjusted := analysis.study.adjusted_for:
        opening += (
            f" Effects of {listing(adjusted, 99)} were removed by generalised least squares, blind to the groups."
        )
    if len(analysis.study.labels) < 2:
        return opening
    sentences = [opening, *_against_controls(analysis)]
    try:
        analysis.background()
    except InputError as error:
        return " ".join([*sentences, f"The paper's test was not run. {error}"])
    return " ".join([*sentences, *_scoring(analysis), *_windows(analysis), *_testing(analysis)])


def _against_controls(analysis: Analysis) -> list[str]:
    if note := exploratory_note(analysis, None):
        return [note]
    people, settings = analysis.people(), analysis.settings
    return [
        f"Gene sets with at least {settings.min_size} measured genes ({_collections(analysis)}) were tested with "
        f"PersGP's test against controls, on {counted(people.cases, 'case')} and "
        f"{counted(people.controls, 'control')}. A Gaussian process model of how far people differ gave Bayes factors "
        f"per gene (threshold {settings.bf:g}), which were combined per set for genes disturbed in single cases, "
        "in all cases, and for a shift of the whole set.",
        f"P-values came from {len(labellings_of(people.is_case, settings.seed)):,} labellings of the subjects (seed "
        f"{settings.seed}), and a hit had a false discovery rate of at most {settings.fdr:g} (Benjamini and Hochberg "
        "1995).",
    ]


def _collections(analysis: Analysis) -> str:
    names = list(analysis.gene_sets.collections.unique())
    parts = [listing(names, 99)]
    if set(names) & set(MSIGDB.values()):
        parts.append("MSigDB v7.5.1, Liberzon et al. 2015")
    if BUNDLED["blood_modules"] in names:
        parts.append("Li et al. 2014")
    return "; ".join(parts)


def references_of(paragraph: str) -> list[str]:
    return [reference for citation, reference in REFERENCES.items() if citation in paragraph]


def _scoring(analysis: Analysis) -> list[str]:
    study, settings, priors = analysis.study, analysis.settings, analysis.scorer.priors
    against = "all controls" if study.dataset.choices.design == "all-controls" else "its matched control(s)"
    sentences = [
        f"For the paper's test, each of {counted(len(analysis.pairs_in()), 'case')} was compared with {against} "
        "by Gaussian process regression (Somani et al. 2020), with the hyperparameters integrated out and a prior "
        f"length scale of {analysis.length_scale[0]:.4g} {study.time_unit or 'time units'}.",
        f"A gene was differentially expressed in a pair if its log Bayes factor exceeded {settings.bf:g}.",
    ]
    if study.matched_on is not None:
        sentences.insert(0, f"Cases were matched to controls on {listing([*study.matched_on, 'sampling times'])}.")
    if unpaired := len(study.subjects) - len({name for pair in study.pairs for name in pair.subjects}):
        sentences.append(f"{counted(unpaired, 'person was', 'people were')} in no pair, and took no part in that test.")
    if settings.baseline:
        sentences.append("Each subject was centred first, so that only the curves' shapes were compared.")
    if priors != Priors(priors.length_scale):
        sentences.append(
            f"The priors had length spread {priors.length_spread:.3g}, signal scale {priors.signal_scale:g} and "
            f"noise scale {priors.noise_scale:g}."
        )
    return sentences


def _windows(analysis: Analysis) -> list[str]:
    thresholds, sentences = [], []
    for window in analysis.settings.windows:
        try:
            analysis.calls(window)
            thresholds.append(f"{analysis.threshold(window):.4g} ({analysis.name_of(window)})")
        except InputError as error:
            sentences.append(f"The window {analysis.name_of(window)} could not be used. {error}")
    if thresholds:
        origin = "set by hand" if analysis.settings.kl else "derived from that threshold"
        sentences.insert(
            0,
            f"In time windows the symmetric Kullback-Leibler divergence had to exceed {listing(thresholds, 99)}, "
            f"{origin}, and the two curves had to part.",
        )
    return sentences


def _testing(analysis: Analysis) -> list[str]:
    settings, count = analysis.settings, len(analysis.background().sets)
    budget = analysis.paper_test().budget
    extent = "up to" if budget.fdr is None else f"as many as the false discovery rate needed of {FEWEST_SHUFFLES:,} to"
    return [
        f"{counted(count, 'gene set')} with at least {settings.min_size} tested genes "
        f"({_collections(analysis)}) "
        "were scored by the adjusted geometric mean over pairs and tested by "
        f"{extent} {budget.most:,} "
        f"permutations of {NULLS[settings.null].exchanged} (seed {settings.seed}; early stopping after Besag and "
        f"Clifford 1991), at a false discovery rate of {settings.fdr:g} (Benjamini and Hochberg 1995)."
    ]


def reproducing_command(analysis: Analysis) -> str:
    """From the input files; or from the saved project, if the sheet or the sets exist only there."""
    dataset, origins = analysis.study.dataset, analysis.gene_sets.origins
    collections = list(analysis.gene_sets.collections.unique())
    if (
        not ({"expression", "samples"} <= set(dataset.files) and set(collections) <= set(origins))
        or "" in dataset.files.values()
    ):
        return _command_line(["persgp", "run", project_file_name(analysis), "--out", "results"])
    words = ["persgp", "run", dataset.files["expression"], dataset.files["samples"]]
    for name, value in dataset.files.items():
        if name not in ("expression", "samples"):
            words += [f"--{name}", value]
    for name in collections:
        words += ["--gene-sets", origins[name]]
    settings = analysis.settings
    words += _resolved_choices(analysis).as_options() + [window.as_option() for window in settings.windows]
    words += settings.as_options(always=("bf", "seed")) + settings.priors.as_options()
    return _command_line([*words, "--out", "results"])


def _command_line(words: list[str]) -> str:
    """cmd.exe knows no single quotes."""
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def project_file_name(analysis: Analysis) -> str:
    return safe_file_name(f"{analysis.study.name}.persgp")


def _resolved_choices(analysis: Analysis) -> Choices:
    """With the guesses that matter most spelt out, and without what any run would find by itself."""
    study, choices = analysis.study, analysis.study.dataset.choices
    guessed = guess_columns(study.dataset.sheet, {})
    case, control = (None if study.labels.get(group) == group else study.labels.get(group) for group in (CASE, CONTROL))
    return replace(
        choices,
        columns={role: name for role, name in choices.columns.items() if name != guessed[role]},
        case=case,
        control=control,
        time_unit=study.time_unit,
        scale=study.scale,
        dropped=study.dropped,
    )

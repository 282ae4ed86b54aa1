"""Findings that a user has pinned, and the ones that stand in where there are none."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from persgp_core.analysis import Analysis
from persgp_core.charts import peep as peep_charts
from persgp_core.charts import quality
from persgp_core.charts.design import timeline
from persgp_core.charts.figure import Figure, Recipe
from persgp_core.charts.views import draw
from persgp_core.errors import InputError
from persgp_core.methods.catalogue import OTHER_METHODS
from persgp_core.methods.peep.analysis import Peep
from persgp_core.methods.peep.output import sentence as pool_sentence
from persgp_core.pathways.hits import CONTROLS, GENES_OF
from persgp_core.results.caveats import warnings
from persgp_core.results.sentences import exploratory_note, hits_sentence, period, study_sentence
from persgp_core.results.subtypes import patient_subtypes
from persgp_core.results.themes import pathway_themes
from persgp_core.runtime.digest import digest
from persgp_core.runtime.work import in_turn
from persgp_core.settings import Settings, Window
from persgp_core.study.quality import sample_quality

PERSONALISED, STUDY = "personalised", "study"


@dataclass(frozen=True, eq=False)
class Pin:
    """A figure as it was when pinned, with the settings of that moment."""

    title: str
    note: str
    figure: Figure
    settings: Settings
    context: str  # the analysis and thresholds, in words
    inputs: str  # the digest of the study, pairs and gene sets
    scope: str = PERSONALISED  # whose settings matter: also STUDY for none, or another method's field in `Settings`
    identity: str = field(default_factory=partial(secrets.token_hex, 6))  # it outlives edits and moves

    def changes_since(self, analysis: Analysis) -> list[str]:
        then, now = _relevant(self.settings, self.scope), _relevant(analysis.settings, self.scope)
        changes = [f"{name} {then[name]} → {now[name]}" for name in now if then[name] != now[name]]
        if self.inputs != inputs_digest(analysis):
            changes.append("the study, its pairs or the gene sets")
        return changes

    def slides(self) -> list["Pin"]:
        if len(pages := self.figure.pages()) == 1:
            return [self]
        return [
            replace(self, title=f"{self.title} ({at} of {len(pages)})", figure=page) for at, page in enumerate(pages, 1)
        ]

    def caveat(self, analysis: Analysis) -> str:
        """Whether the pathways were exploratory when this was pinned."""
        with suppress(InputError):  # the study has since lost that window, or a group
            window = self.figure.recipe.window if self.figure.recipe else None
            return exploratory_note(replace(analysis, settings=self.settings), window)
        return ""

    def warning(self, analysis: Analysis) -> str:
        changes = self.changes_since(analysis)
        return f"Changed since this was pinned: {'; '.join(changes)}." if changes else ""


def inputs_digest(analysis: Analysis) -> str:
    return digest(analysis.study.measurements, analysis.study.pairs, analysis.gene_sets)


def _relevant(settings: Settings, scope: str) -> dict[str, str]:
    if scope == PERSONALISED:
        return settings.described() | settings.priors.described()
    if scope not in OTHER_METHODS:
        return {}
    return settings.of_method(scope).described() | dict(settings.part(scope).described())


def _context(analysis: Analysis, window: Window | None, scope: str) -> str:
    settings = analysis.settings
    if scope == STUDY:
        return analysis.study.name
    if scope != PERSONALISED:
        own = settings.part(scope).changed() + settings.of_method(scope).changed()
        return f"{analysis.study.name}, {OTHER_METHODS[scope].title}, {', '.join(own) or 'default settings'}"
    kl = "" if window is None else f", KL {settings.kl:g}" if settings.kl else ", KL derived"
    return f"{analysis.study.name}, {period(analysis, window)}, BF {settings.bf:g}{kl}, FDR {settings.fdr:g}"


def pin_of(
    analysis: Analysis, figure: Figure, note: str = "", scope: str = PERSONALISED, window: Window | None = None
) -> Pin:
    """`window` is for figures that have no recipe to name theirs."""
    context = _context(analysis, figure.recipe.window if figure.recipe else window, scope)
    return Pin(figure.title, note, figure, analysis.settings, context, inputs_digest(analysis), scope)


def pin_pathway(analysis: Analysis, pathway: str, note: str = "", window: Window | None = None) -> Pin:
    """Its genes in each case, or in each pair where the paper's test decides.

    Args:
        analysis: The study and its settings.
        pathway: Its name.
        note: Shown with the chart.
        window: A `Window`, or None for the whole time course.

    Returns:
        A pin for the report, the slides or a project.
    """
    return pin_of(
        analysis, draw(analysis, Recipe("pathway", window, pathway, test=analysis.deciding_test(window))), note
    )


def pin_gene(analysis: Analysis, gene: str, note: str = "", window: Window | None = None) -> Pin:
    """Its curves in each pair, or with no pairs its course on the healthy band.

    Args:
        analysis: The study and its settings.
        gene: A gene or a feature.
        note: Shown with the chart.
        window: A `Window`, or None for the whole time course.

    Returns:
        A pin for the report, the slides or a project.
    """
    return pin_of(analysis, draw(analysis, Recipe("gene" if analysis.study.pairs else "band", window, gene)), note)


def at_threshold(pin: Pin, analysis: Analysis, bf: float) -> Pin:
    """The pin's chart under its own settings, but at another BF threshold."""
    assert pin.figure.recipe is not None
    moved = replace(analysis, settings=replace(pin.settings, bf=bf, kl=None))
    redrawn = pin_of(moved, draw(moved, pin.figure.recipe), pin.note)
    return redrawn if pin.title == pin.figure.title else replace(redrawn, title=pin.title)


def methods_shown(analysis: Analysis, pins: Sequence[Pin]) -> list[str]:
    """The keys of the other methods in a report. By default PEEP joins where there is no time course."""
    if pins:
        return [key for key in OTHER_METHODS if key in {pin.scope for pin in pins}]
    return [] if analysis.study.has_time else ["peep"]


def default_pins(analysis: Analysis) -> list[Pin]:
    """The design, the themes of each analysis, and the evidence for the leading ones."""
    study = analysis.study
    if study.has_time:
        design = timeline(study, analysis.settings.windows)
    else:
        design = quality.components(sample_quality(study), "group", None)
    pins = [pin_of(analysis, design, study_sentence(study), STUDY)]

    def add(recipe: Recipe) -> None:
        with suppress(InputError):  # what this study cannot show is left out
            figure, note = draw(analysis, recipe), ""
            if recipe.kind == "themes":
                sentence = hits_sentence(analysis, recipe.window, analysis.pathways(recipe.window))
                note = " ".join([sentence, *warnings(analysis, recipe.window)])
            if recipe.kind == "subtypes":
                note = patient_subtypes(analysis).sentence
            pins.append(pin_of(analysis, figure, note))

    with suppress(InputError):
        in_turn("Drawing the findings", add, _default_recipes(analysis))
    return pins + _peep_pins(analysis) if methods_shown(analysis, ()) else pins


def _default_recipes(analysis: Analysis) -> list[Recipe]:
    test = analysis.deciding_test()
    hits, recipes = pathway_themes(analysis), [Recipe("themes", rows=8, test=test)]
    for leader in hits["theme"].unique()[:2]:
        recipes += [Recipe("activity", None, leader), Recipe("pathway", None, leader, 14, test)]
    for genes in hits[GENES_OF[test]][:1]:
        recipes.append(Recipe("band" if test == CONTROLS else "gene", None, genes.partition(";")[0]))
    recipes.append(Recipe("people", rows=14) if test == CONTROLS else Recipe("counts"))
    with suppress(InputError):  # too few cases
        if patient_subtypes(analysis).survive:
            recipes.append(Recipe("subtypes", rows=12))
    for window in analysis.settings.windows:
        with suppress(InputError):  # a window that the study no longer reaches
            recipes.append(Recipe("themes", window, rows=8, test=analysis.deciding_test(window)))
    return recipes


def _peep_pins(analysis: Analysis) -> list[Pin]:
    peep, pins = Peep(analysis), []
    with suppress(InputError):
        pins.append(pin_of(analysis, peep_charts.personal_profiles(peep), pool_sentence(peep), "peep"))
        pins.append(pin_of(analysis, peep_charts.sharing(peep.sharing(), peep.pool_threshold), scope="peep"))
        pins.append(pin_of(analysis, peep_charts.roc(peep.classification()), scope="peep"))
    return pins

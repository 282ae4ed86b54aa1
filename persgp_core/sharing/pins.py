"""Findings that a user has pinned, and the ones that stand in where there are none."""

from contextlib import suppress
from dataclasses import asdict, dataclass, replace

from persgp_core.analysis import Analysis
from persgp_core.charts import peep as peep_charts
from persgp_core.charts import quality
from persgp_core.charts.design import timeline
from persgp_core.charts.figure import Figure, Recipe
from persgp_core.charts.views import draw, pathway_themes
from persgp_core.errors import InputError, listing
from persgp_core.gp.windows import Window
from persgp_core.method_settings import METHOD_TITLES
from persgp_core.methods.peep.analysis import Peep
from persgp_core.pathways.hits import CONTROLS, GENES_OF
from persgp_core.results.caveats import warnings
from persgp_core.results.sentences import exploratory_note, hits_sentence, period, pool_sentence, study_sentence
from persgp_core.runtime.digest import digest
from persgp_core.runtime.work import in_turn
from persgp_core.settings import Settings
from persgp_core.study.quality import sample_quality

PERSONALISED, STUDY = "personalised", "study"
_SETTING_NAMES = {"bf": "BF threshold", "kl": "KL threshold", "fdr": "FDR cut-off", "min_size": "smallest set"}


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

    def changes_since(self, analysis: Analysis) -> list[str]:
        then, now = _relevant(self.settings, self.scope), _relevant(analysis.settings, self.scope)
        changes = [f"{name} {_shown(then[name])} → {_shown(now[name])}" for name in now if then[name] != now[name]]
        return changes + ["the study, its pairs or the gene sets"] * (self.inputs != inputs_digest(analysis))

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
    return digest(analysis.study, analysis.study.pairs, analysis.gene_sets)


def _relevant(settings: Settings, scope: str) -> dict[str, object]:
    values = asdict(settings)
    if scope == PERSONALISED:
        values = {
            name: value for name, value in values.items() if not isinstance(value, dict) and name != "windows"
        } | values["priors"]
    else:
        values = values[scope] | {name: values[name] for name in ("seed", "min_size")} if scope in METHOD_TITLES else {}
    return {_SETTING_NAMES.get(name, name.replace("_", " ")): value for name, value in values.items()}


def _shown(value: object) -> str:
    if isinstance(value, tuple):
        return listing(value) or "all"
    if isinstance(value, bool):
        return "on" if value else "off"
    return "automatic" if value is None else f"{value:g}" if isinstance(value, float) else str(value)


def _context(analysis: Analysis, window: Window | None, scope: str) -> str:
    settings = analysis.settings
    if scope == STUDY:
        return analysis.study.name
    if scope != PERSONALISED:
        usual = _relevant(Settings(), scope)
        own = [f"{name} {_shown(value)}" for name, value in _relevant(settings, scope).items() if value != usual[name]]
        return f"{analysis.study.name}, {METHOD_TITLES[scope]}, {', '.join(own) or 'default settings'}"
    kl = "" if window is None else f", KL {settings.kl:g}" if settings.kl else ", KL derived"
    return f"{analysis.study.name}, {period(analysis, window)}, BF {settings.bf:g}{kl}, FDR {settings.fdr:g}"


def pin_of(
    analysis: Analysis, figure: Figure, note: str = "", scope: str = PERSONALISED, window: Window | None = None
) -> Pin:
    """`window` is for figures that have no recipe to name theirs."""
    context = _context(analysis, figure.recipe.window if figure.recipe else window, scope)
    return Pin(figure.title, note, figure, analysis.settings, context, inputs_digest(analysis), scope)


def pin_pathway(analysis: Analysis, pathway: str, note: str = "", window: Window | None = None) -> Pin:
    """Its genes in each case, or in each pair where the paper's test decides."""
    return pin_of(
        analysis, draw(analysis, Recipe("pathway", window, pathway, test=analysis.deciding_test(window))), note
    )


def pin_gene(analysis: Analysis, gene: str, note: str = "", window: Window | None = None) -> Pin:
    """Its curves in each pair, or with no pairs its course on the healthy band."""
    return pin_of(analysis, draw(analysis, Recipe("gene" if analysis.study.pairs else "band", window, gene)), note)


def at_threshold(pin: Pin, analysis: Analysis, bf: float) -> Pin:
    """The pin's chart under its own settings, but at another BF threshold."""
    assert pin.figure.recipe is not None
    moved = replace(analysis, settings=replace(pin.settings, bf=bf, kl=None))
    redrawn = pin_of(moved, draw(moved, pin.figure.recipe), pin.note)
    return redrawn if pin.title == pin.figure.title else replace(redrawn, title=pin.title)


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
            pins.append(pin_of(analysis, figure, note))

    with suppress(InputError):
        in_turn("Drawing the findings", add, _default_recipes(analysis))
    return pins if study.has_time else pins + _peep_pins(analysis)


def _default_recipes(analysis: Analysis) -> list[Recipe]:
    test = analysis.deciding_test()
    hits, recipes = pathway_themes(analysis), [Recipe("themes", rows=8, test=test)]
    for leader in hits["theme"].unique()[:2]:
        recipes += [Recipe("activity", None, leader), Recipe("pathway", None, leader, 14, test)]
    for genes in hits[GENES_OF[test]][:1]:
        recipes.append(Recipe("band" if test == CONTROLS else "gene", None, genes.partition(";")[0]))
    recipes.append(Recipe("people", rows=14) if test == CONTROLS else Recipe("counts"))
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

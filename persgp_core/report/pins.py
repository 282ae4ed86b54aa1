"""Findings that a user has pinned, and the ones that stand in where there are none."""

from contextlib import suppress
from dataclasses import asdict, dataclass, replace

from persgp_core.analysis import Analysis
from persgp_core.charts import quality
from persgp_core.charts.design import timeline
from persgp_core.charts.figure import Figure, Recipe
from persgp_core.digest import digest
from persgp_core.errors import InputError
from persgp_core.gp.windows import Window
from persgp_core.report.sentences import hits_sentence, period, study_sentence
from persgp_core.settings import Settings
from persgp_core.study.quality import sample_quality
from persgp_core.views import draw, pathway_themes
from persgp_core.work import in_turn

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

    def changes_since(self, analysis: Analysis) -> list[str]:
        then, now = _flat(self.settings), _flat(analysis.settings)
        changes = [f"{name} {_shown(then[name])} → {_shown(now[name])}" for name in now if then[name] != now[name]]
        return changes + ["the study, its pairs or the gene sets"] * (self.inputs != inputs_digest(analysis))

    def warning(self, analysis: Analysis) -> str:
        changes = self.changes_since(analysis)
        return f"Changed since this was pinned: {'; '.join(changes)}." if changes else ""


def inputs_digest(analysis: Analysis) -> str:
    return digest(analysis.study, analysis.study.pairs, analysis.gene_sets)


def _flat(settings: Settings) -> dict[str, object]:
    flat: dict[str, object] = {}
    for name, value in asdict(replace(settings, windows=())).items():
        parts = {f"{name} {part}": own for part, own in value.items()} if isinstance(value, dict) else {name: value}
        flat |= {
            _SETTING_NAMES.get(key, key.removeprefix("priors ").replace("_", " ")): own for key, own in parts.items()
        }
    return flat


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return "automatic" if value is None else f"{value:g}" if isinstance(value, float) else str(value)


def context_of(analysis: Analysis, window: Window | None) -> str:
    settings = analysis.settings
    if not analysis.study.has_time:
        return analysis.study.name
    kl = "" if window is None else f", KL {settings.kl:g}" if settings.kl else ", KL derived"
    return f"{analysis.study.name}, {period(analysis, window)}, BF {settings.bf:g}{kl}, FDR {settings.fdr:g}"


def pin_of(analysis: Analysis, figure: Figure, note: str = "", context: str | None = None) -> Pin:
    context = context or context_of(analysis, figure.recipe.window if figure.recipe else None)
    return Pin(figure.title, note, figure, analysis.settings, context, inputs_digest(analysis))


def pin_pathway(analysis: Analysis, pathway: str, note: str = "", window: Window | None = None) -> Pin:
    return pin_of(analysis, draw(analysis, Recipe("pathway", window, pathway)), note)


def pin_gene(analysis: Analysis, gene: str, note: str = "", window: Window | None = None) -> Pin:
    return pin_of(analysis, draw(analysis, Recipe("gene", window, gene)), note)


def at_threshold(pin: Pin, analysis: Analysis, bf: float) -> Pin:
    """The pin's chart under its own settings, but at another BF threshold."""
    assert pin.figure.recipe is not None
    moved = replace(analysis, settings=replace(pin.settings, bf=bf, kl=None))
    redrawn = pin_of(moved, draw(moved, pin.figure.recipe), pin.note)
    return redrawn if pin.title == pin.figure.title else replace(redrawn, title=pin.title)


def default_pins(analysis: Analysis) -> list[Pin]:
    """The design, the themes of each analysis, and the evidence for the leading ones."""
    study = analysis.study
    if not study.has_time:
        return [pin_of(analysis, quality.components(sample_quality(study), "group", None), study_sentence(study))]
    pins = [pin_of(analysis, timeline(study, analysis.settings.windows), study_sentence(study), study.name)]

    def add(recipe: Recipe) -> None:
        with suppress(InputError):  # what this study cannot show is left out
            figure = draw(analysis, recipe)
            summary = recipe.kind == "themes"
            pins.append(
                pin_of(
                    analysis,
                    figure,
                    hits_sentence(analysis, recipe.window, analysis.pathways(recipe.window)) if summary else "",
                )
            )

    recipes = [Recipe("counts"), Recipe("themes", rows=8)]
    with suppress(InputError):
        hits = pathway_themes(analysis)
        for leader in hits["theme"].unique()[:2]:
            recipes += [Recipe("pathway", None, leader, 14), Recipe("evidence", None, leader)]
        recipes += [Recipe("gene", None, genes.partition(";")[0]) for genes in hits["genes"][:1]]
    recipes += [
        Recipe("side by side", rows=14),
        *(Recipe("themes", window, rows=8) for window in analysis.settings.windows),
    ]
    in_turn("Drawing the findings", add, recipes)
    return pins

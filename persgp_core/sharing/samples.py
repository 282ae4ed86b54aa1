"""The studies that open with one click."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from persgp_core.analysis import Analysis
from persgp_core.errors import InputError, listing
from persgp_core.reading.gene_set_files import MSIGDB, load_gene_sets
from persgp_core.runtime.cache import Cache
from persgp_core.runtime.installation import SAMPLE_DATA
from persgp_core.runtime.steps import step
from persgp_core.settings import Settings, Window
from persgp_core.study.build import load_study
from persgp_core.study.records import Study
from persgp_core.study.simulation import simulate


@dataclass(frozen=True)
class Sample:
    title: str
    description: str
    load: Callable[[], Analysis]


def _credited(study: Study, credit: str) -> Study:
    return replace(study, dataset=replace(study.dataset, credit=credit))


def _flu() -> Analysis:
    folder = SAMPLE_DATA / "flu"
    study = load_study(folder / "expression.csv.gz", folder / "samples.csv", name="Flu challenge", time_unit="hours")
    credit = "Huang et al. 2011, PLoS Genetics; GEO GSE30550. Cases fell ill after the challenge; controls did not."
    return Analysis(
        _credited(study, credit), load_gene_sets(*MSIGDB), Settings(windows=(Window(0, 12), Window(60, 84)))
    )


def _tuberculosis() -> Analysis:
    files = [SAMPLE_DATA / "tb" / name for name in ("expression.csv.gz", "samples.csv", "annotation.csv")]
    credit = "Maertzdorf et al. 2011; GEO GSE28623. Cases have tuberculosis; controls are not infected."
    return Analysis(_credited(load_study(*files, name="Gambian TB study"), credit))


def _simulated() -> Analysis:
    gene_sets = load_gene_sets()
    simulation = simulate(gene_sets)
    credit = f"Simulated: no real people. The planted pathways are {listing(simulation.planted)}."
    return Analysis(_credited(simulation.study(), credit), gene_sets, Settings(windows=(Window.before_event(26),)))


SAMPLES = {
    "flu": Sample("Flu challenge", "Blood of 17 adults in the five days after influenza exposure. Real data.", _flu),
    "tb": Sample(
        "Tuberculosis study", "Blood of 30 people in the Gambia, each sampled once. Real data.", _tuberculosis
    ),
    "simulated": Sample(
        "Simulated study",
        "Six pairs of children, with four planted pathways. Simulated data.",
        _simulated,
    ),
}


def open_sample(name: str) -> Analysis:
    """A bundled study, with its gene sets and windows.

    Args:
        name: "flu", "tb" or "simulated".

    Returns:
        An analysis of it.
    """
    if name not in SAMPLES:
        raise InputError(f"There is no sample study {name!r}. Choose one of {listing(SAMPLES)}.")
    return SAMPLES[name].load()


@step
def cached_sample(cache: Cache, name: str) -> Analysis:
    return open_sample(name)

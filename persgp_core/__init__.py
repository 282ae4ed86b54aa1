"""Personalised pathway analysis of longitudinal case-control omics. See docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from persgp_core.errors import InputError as InputError
from persgp_core.runtime.installation import VERSION

__version__ = VERSION

# Imported on first use, so that `persgp --help` does not wait for pandas.
_HOMES = {
    "Analysis": "analysis",
    "Cache": "runtime.cache",
    "Funnel": "methods.funnel.analysis",
    "FunnelSettings": "method_settings",
    "Lmms": "methods.lmms.analysis",
    "LmmsSettings": "method_settings",
    "Tcgsa": "methods.tcgsa.analysis",
    "TcgsaSettings": "method_settings",
    "Peep": "methods.peep.analysis",
    "PeepSettings": "method_settings",
    "GeneSets": "reading.gene_sets",
    "Pair": "study.records",
    "Priors": "gp.priors",
    "Settings": "settings",
    "Study": "study.records",
    "Window": "gp.windows",
    "across_thresholds": "results.stability",
    "added_noise": "results.stability",
    "combined_method": "methods.combined",
    "compare_methods": "results.agreement",
    "leave_one_pair_out": "results.stability",
    "leave_one_visit_out": "results.prediction",
    "rank_product_method": "methods.rank_product",
    "replication": "results.replication",
    "window_scan": "results.scan",
    "excel_workbook": "sharing.workbook",
    "html_report": "sharing.web_page",
    "open_project": "sharing.project_files",
    "gene_band": "results.courses",
    "pathway_activity": "results.courses",
    "patient_grid": "results.courses",
    "patient_pathways": "results.patients",
    "patient_profile": "results.patients",
    "pair_profile": "results.pairs",
    "pathway_themes": "charts.views",
    "pathways_by_pair": "results.pairs",
    "pin_gene": "sharing.pins",
    "pin_pathway": "sharing.pins",
    "save_project": "sharing.project_files",
    "slide_deck": "sharing.slides",
    "excel_sheet": "reading.datasets",
    "gene_curves": "results.details",
    "load_gene_sets": "reading.gene_set_files",
    "load_study": "reading.datasets",
    "open_sample": "sharing.samples",
    "pathway_grid": "results.details",
    "progress_bars": "runtime.terminal",
    "revise": "study.build",
    "sample_quality": "study.quality",
    "simulate": "study.simulation",
}
__all__ = ["InputError", *_HOMES]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__

"""Personalised pathway analysis of longitudinal case-control omics. See docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from persgp_core.errors import InputError as InputError
from persgp_core.installation import VERSION

__version__ = VERSION

# Imported on first use, so that `persgp --help` does not wait for pandas.
_HOMES = {
    "Analysis": "analysis",
    "Cache": "cache",
    "Funnel": "methods.funnel.analysis",
    "FunnelSettings": "method_settings",
    "Lmms": "methods.lmms.analysis",
    "LmmsSettings": "method_settings",
    "Tcgsa": "methods.tcgsa.analysis",
    "TcgsaSettings": "method_settings",
    "Peep": "methods.peep.analysis",
    "PeepSettings": "method_settings",
    "GeneSets": "study.gene_sets",
    "Pair": "study.records",
    "Priors": "gp.priors",
    "Settings": "settings",
    "Study": "study.records",
    "Window": "gp.windows",
    "across_thresholds": "checks.stability",
    "added_noise": "checks.stability",
    "combined_method": "methods.combined",
    "compare_methods": "checks.agreement",
    "leave_one_pair_out": "checks.stability",
    "leave_one_visit_out": "checks.prediction",
    "rank_product_method": "methods.rank_product",
    "replication": "checks.replication",
    "window_scan": "checks.scan",
    "excel_workbook": "report.workbook",
    "html_report": "report.web_page",
    "open_project": "project.files",
    "gene_band": "results.courses",
    "pathway_activity": "results.courses",
    "patient_grid": "results.courses",
    "patient_pathways": "results.patients",
    "patient_profile": "results.patients",
    "pair_profile": "personal",
    "pathway_themes": "views",
    "pathways_by_pair": "personal",
    "pin_gene": "report.pins",
    "pin_pathway": "report.pins",
    "save_project": "project.files",
    "slide_deck": "report.slides",
    "excel_sheet": "study.loading",
    "gene_curves": "details",
    "load_gene_sets": "study.gene_set_files",
    "load_study": "study.loading",
    "open_sample": "samples",
    "pathway_grid": "details",
    "progress_bars": "terminal",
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

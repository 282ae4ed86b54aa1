"""What an analysis was run on and with, for summary.json and reports."""

import platform
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from persgp_core.analysis import Analysis
from persgp_core.errors import InputError
from persgp_core.runtime.installation import VERSION
from persgp_core.study.records import Study


def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "scipy", "pandas", "numba")}
    return {"persgp": VERSION, "python": platform.python_version(), **libraries}


def study_summary(study: Study) -> dict[str, Any]:
    return {
        "name": study.name,
        "features": len(study.features),
        "samples": len(study.samples),
        "subjects": study.subjects["group"].value_counts().to_dict(),
        "groups": dict(study.labels),
        "time_unit": study.time_unit,
        "scale": study.scale,
        "scale_reason": study.scale_reason,
    }


def resolved_settings(analysis: Analysis) -> dict[str, Any]:
    """With every default worked out."""
    settings, study = analysis.settings, analysis.study
    resolved: dict[str, Any] = asdict(settings) | {"kl": {}}
    for name, window in analysis.windows.items():
        with suppress(InputError):  # the paper's test cannot run, so its defaults stay open
            if window is None:
                resolved["permutations"] = settings.permutations or int(analysis.paper_test().result().shuffles.max())
            else:
                resolved["kl"][name] = analysis.threshold(window)
    return resolved | {
        "windows": {name: asdict(window) for name, window in analysis.windows.items() if window},
        "priors": asdict(analysis.scorer.priors),
        "length_scale": analysis.length_scale[0],
        "length_scale_reason": analysis.length_scale[1],
        "time_unit": study.time_unit,
        "scale": study.scale,
        "design": study.dataset.choices.design,
        "gene_sets": list(analysis.gene_sets.collections.unique()),
    }

"""Quality at a glance, for the Data page."""

from dataclasses import replace

import streamlit as st

from pages.shared.background import needed
from pages.shared.controls import option
from pages.shared.display import show_figure, show_table
from pages.shared.sheet_editor import drop_picker
from pages.shared.text import escaped, headline
from persgp_core.charts import quality as charts
from persgp_core.errors import counted
from persgp_core.results import columns
from persgp_core.sharing.pins import STUDY
from persgp_core.study.build import revise
from persgp_core.study.quality import Quality, sample_quality
from persgp_core.study.records import Study


def _unadjusted_quality(study: Study) -> Quality:
    return sample_quality(revise(study, adjust_for=(), adjust_batches=False))


def quality_view(study: Study) -> None:
    quality = needed(sample_quality, study)
    outliers = quality.samples[quality.samples["outlier"] != ""]
    missing = quality.samples["missing"].mean()
    found = (
        f"{counted(len(outliers), 'sample stands', 'samples stand')} out" if len(outliers) else "No sample stands out"
    )
    headline(f"{found}, and " + (f"{missing:.1%} of the values are missing." if missing else "no value is missing."))
    left, right = st.columns(2, gap="large")
    with left:
        show_figure(charts.distributions(quality), "distributions", scope=STUDY)
        if missing:
            show_figure(charts.missing_values(quality), "missing", scope=STUDY)
    with right:
        choices = ["group", "time", "subject"] if study.has_time else ["group"]
        choices = [*study.adjusted_for, *choices]
        colour_by = option(
            st.segmented_control,
            "Colour by",
            "colour_by",
            choices[0],
            options=choices,
            required=True,
            label_visibility="collapsed",
            format_func=lambda name: f"By {escaped(name)}",
        )
        cells = study.samples[colour_by] if colour_by in study.adjusted_for else None
        figure = charts.components(quality, colour_by, study.time_unit, cells)
        if study.adjusted_for:
            before = charts.components(needed(_unadjusted_quality, study), colour_by, study.time_unit, cells)
            show_figure(replace(before, title=f"{before.title}, before adjusting"), "pca-before", scope=STUDY)
            figure = replace(figure, title=f"{figure.title}, after adjusting")
        show_figure(figure, "pca", scope=STUDY)
    if len(outliers):
        show_table(outliers[["subject", "group", "time", "outlier", "median", "missing"]], "outliers", columns.QUALITY)
    drop_picker(study)

"""TcGSA's pictures."""

import altair as alt
import pandas as pd

from persgp_core.charts.figure import Figure, time_title, tips
from persgp_core.charts.heat_map import pathway_heat_map, pathway_labels
from persgp_core.charts.lmms import cohort_colour
from persgp_core.charts.panels import panels
from persgp_core.methods.tcgsa.analysis import Tcgsa
from persgp_core.pathways.names import readable


def _time_axis(tcgsa: Tcgsa) -> alt.X:
    return alt.X("time:Q", title=time_title(tcgsa.cohort.study.time_unit), scale=alt.Scale(zero=False, nice=False))


def trend_map(tcgsa: Tcgsa, pathways: pd.Index, title: str) -> Figure:
    """A row for each trend (and contrast) of each pathway, in the order given."""
    trends = tcgsa.trends(list(pathways))
    rows = trends["pathway"].map(pathway_labels(pathways, 48)) + " · " + trends["genes"].astype("str") + " genes"
    rows = rows + ", " + trends["contrast"] if len(tcgsa.contrasts) > 1 else rows
    times = tcgsa.cohort.grid
    values = pd.DataFrame(
        trends["value"].to_numpy().reshape(-1, len(times)),
        pd.Index(trends["pathway"][:: len(times)]),
        [f"{time:.4g}" for time in times],
    )
    limit = max(float(trends["value"].abs().max()), 0.1)
    return pathway_heat_map(
        values,
        title,
        f"Standardised median profiles ({', '.join(tcgsa.contrasts)}), by likelihood ratio. "
        "A set has a row for each of its trends.",
        measure="Level",
        columns=time_title(tcgsa.cohort.study.time_unit),
        scale=alt.Scale(domain=[-limit, limit], domainMid=0),
        labels=list(rows[:: len(times)]),
        clickable=True,
    )


def set_trends(tcgsa: Tcgsa, pathway: str) -> Figure:
    profiles = tcgsa.gene_profiles(pathway).reset_index()
    genes = profiles["gene"].unique()
    medians = profiles.groupby(["contrast", "trend", "time"], sort=False)["value"].median().reset_index()
    marks = pd.concat([profiles, medians])
    base = alt.Chart().encode(
        _time_axis(tcgsa), alt.Y("value:Q", title="Standardised"), alt.Color("trend:N", title="Trend")
    )
    layers = [
        base.mark_line(strokeWidth=0.8, opacity=min(0.4, 50 / len(genes)))
        .encode(detail="gene:N", tooltip=tips(gene="Gene"))
        .transform_filter("isValid(datum.gene)"),
        base.mark_line(strokeWidth=4).transform_filter("!isValid(datum.gene)"),
    ]
    caption = "Thin lines are genes' fitted profiles; thick ones are the trends' medians."
    return panels(readable(pathway), caption, layers, marks.assign(header=marks["contrast"]), size=(360, 240))


def subject_profiles(tcgsa: Tcgsa, pathway: str, gene: str) -> Figure:
    marks = tcgsa.predicted(pathway).loc[[gene]].reset_index().assign(header=gene)
    y = alt.Y("predicted:Q", title="log2 level", scale=alt.Scale(zero=False))
    line = (
        alt.Chart()
        .mark_line(strokeWidth=1.5)
        .encode(_time_axis(tcgsa), y, cohort_colour(tcgsa.cohort), detail="subject:N", tooltip=tips(subject="Subject"))
    )
    return panels(
        f"{gene} as predicted for each subject",
        "From the set's model, random effects included.",
        [line],
        marks,
        size=(360, 200),
    )

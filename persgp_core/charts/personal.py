"""One person's pathways and genes beyond the healthy range, and all people side by side."""

import altair as alt
import numpy as np
import pandas as pd

from persgp_core.charts.figure import Figure, chart_of, pick, tips
from persgp_core.charts.heat_map import pathway_heat_map
from persgp_core.charts.pathways import ranked_bars, with_theme_sizes
from persgp_core.charts.theme import ACCENT, CASE_COLOUR, CONTROL_COLOUR, coded
from persgp_core.results.patients import PatientProfile

_WHO_ELSE = {"only in this person": ACCENT, "in other cases too": CASE_COLOUR, "in a control too": CONTROL_COLOUR}


def _who_else(rows: pd.DataFrame) -> np.ndarray:
    only, cases, controls = _WHO_ELSE
    return np.select([rows["only_here"], rows["other_controls"] > 0], [only, controls], cases)


def _strongest(table: pd.DataFrame, most: int) -> pd.DataFrame:
    """Up to half of the room is kept for what only this person has, which the shared would otherwise crowd out."""
    own = table["only_here"] & (table["only_here"].cumsum() <= most // 2)
    return table[own | ((~own).cumsum() <= most - own.sum())].reset_index()


def own_pathways(profile: PatientProfile, subject: str, most: int = 10) -> Figure:
    sizes = profile.pathways["theme"].value_counts()
    leaders = profile.pathways[profile.pathways.index.isin(sizes.index)].assign(sets=sizes)
    rows = _strongest(leaders.drop(columns=["genes", "theme"]), most)
    rows = with_theme_sizes(rows.assign(value=rows["z"], status=_who_else(rows)))
    tooltips = {"z": "z|.1f", "genes_beyond": "Genes beyond the range|d", "other_cases": "Other cases|d"}
    chart, rows = ranked_bars(rows, "Distance from the controls (z)", _WHO_ELSE, tooltips)
    caption = "Sets that rest on the same genes are shown once."
    return Figure.of(f"Pathways beyond the healthy range in {subject}", caption, chart, rows=rows)


def own_genes(profile: PatientProfile, subject: str, most: int = 16) -> Figure:
    rows = _strongest(profile.genes, most)
    rows["status"] = _who_else(rows)
    chart = (
        chart_of("rows")
        .mark_bar(cursor="pointer")
        .encode(
            alt.X("difference:Q", title="Largest distance from the healthy course (log2)"),
            alt.Y("gene:N", title=None, sort=None),
            coded("status", _WHO_ELSE, legend=alt.Legend(orient="bottom")),
            tooltip=tips(gene="Gene", own_bf="BF|.1f", direction="Direction", other_cases="Other cases|d"),
        )
        .add_params(pick("gene"))
        .properties(width=480, height=alt.Step(20))
    )
    return Figure.of(f"Genes beyond the healthy range in {subject}", "Strongest evidence first.", chart, rows=rows)


def profile_figures(profile: PatientProfile, subject: str) -> list[Figure]:
    """Those of the two that have something to show."""
    drawers = (own_pathways, profile.pathways), (own_genes, profile.genes)
    return [draw(profile, subject) for draw, table in drawers if len(table)]


def people_side_by_side(z: pd.DataFrame, beyond: pd.DataFrame, cases: int) -> Figure:
    """Pathways x people, with the `cases` first."""
    return pathway_heat_map(
        z,
        "Pathways in each person",
        "The leading themes, and each case's own. A dot is beyond the healthy range. Each control is judged "
        "against the other controls.",
        measure="z",
        columns="Cases, then controls (blue)",
        scale=alt.Scale(domain=[0, float(np.clip(z.to_numpy().max(), 6, 20))], clamp=True),
        marked=beyond,
        clickable=True,
        controls_from=cases,
    )

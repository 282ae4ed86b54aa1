"""One pair's pathways and genes, and the pairs side by side."""

import altair as alt
import numpy as np
import pandas as pd

from persgp_core.charts.figure import Figure, chart_of, pick, tips
from persgp_core.charts.heat_map import pathway_heat_map
from persgp_core.charts.pathways import ranked_bars
from persgp_core.charts.theme import ACCENT, CASE_COLOUR, CONTROL_COLOUR, MUTED, coded
from persgp_core.personal import Profile


def own_pathways(profile: Profile, pair: str, fdr: float, most: int = 10) -> Figure:
    colours = {f"FDR {fdr:g} in this pair alone": ACCENT, "weaker": MUTED}
    rows = profile.pathways.head(most).drop(columns="genes").reset_index()
    rows = rows.assign(value=rows["z"], status=np.where(rows["fdr"] <= fdr, *colours))
    chart, rows = ranked_bars(rows, "Enrichment in this pair (z)", colours, {"z": "z|.1f", "fdr": "FDR|.2~g"})
    caption = "One pair cannot tell the disease from what differs between any two people."
    return Figure.of(f"The pathways most disturbed in {pair}", caption, chart, rows=rows)


def own_genes(profile: Profile, pair: str, score_name: str, most: int = 16) -> Figure:
    colours = {"up in the case": CASE_COLOUR, "down in the case": CONTROL_COLOUR}
    rows = profile.genes.head(most).reset_index()
    rows["direction"] = np.where(rows["difference"] >= 0, *colours)
    chart = (
        chart_of("rows")
        .mark_bar(cursor="pointer")
        .encode(
            alt.X("score:Q", title=f"{score_name}-score"),
            alt.Y("gene:N", title=None, sort=None),
            coded("direction", colours, legend=alt.Legend(orient="bottom")),
            tooltip=tips(
                gene="Gene", score="Score|,.1f", difference="Difference (log2)|+.2f", other_pairs="DE in other pairs|d"
            ),
        )
        .add_params(pick("gene"))
        .properties(width=480, height=alt.Step(20))
    )
    return Figure.of(f"The genes most disturbed in {pair}", "", chart, rows=rows)


def pairs_side_by_side(z: pd.DataFrame) -> Figure:
    limit = max(float(np.abs(z.to_numpy()).max()), 1)
    return pathway_heat_map(
        z,
        "Pathways in each pair",
        "The leading themes and each pair's own best sets, clustered both ways.",
        measure="z",
        columns="Pair",
        scale=alt.Scale(domain=[-limit, limit], domainMid=0),
        clickable=True,
    )

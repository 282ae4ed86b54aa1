"""What sets the groups of patients apart."""

import altair as alt

from persgp_core.charts.figure import Figure, chart_of, pick, tips
from persgp_core.charts.heat_map import share_map
from persgp_core.charts.theme import CATEGORIES, coded
from persgp_core.results.subtypes import Subtypes

_COLOURS = [CATEGORIES[at] for at in (1, 2, 8, 3, 6, 7)]  # none is the cases' or the controls'


def subtype_pathways(subtypes: Subtypes, most: int) -> Figure:
    shares, sizes = subtypes.shares, subtypes.groups["cases"]
    shown = shares[shares[sizes.index].any(axis=1)].head(most)
    shown = shown.iloc[shown[sizes.index].to_numpy().argmax(axis=1).argsort(kind="stable")]
    title = "Pathways of each subtype" if subtypes.survive else "Pathways of each group, which are not subtypes"
    numbers = {name: f"{number} ({size})" for number, (name, size) in enumerate(sizes.items(), 1)}
    return share_map(shown.rename(columns=numbers), title, "Subtype (cases)" if subtypes.survive else "Group (cases)")


def patient_map(subtypes: Subtypes) -> Figure:
    axis, scale = alt.Axis(labels=False, ticks=False, grid=False), alt.Scale(padding=12, nice=False)
    chart = (
        chart_of("patients")
        .mark_circle(size=70, opacity=0.8, cursor="pointer")
        .encode(
            alt.X("pc1:Q", title="First component", axis=axis, scale=scale),
            alt.Y("pc2:Q", title="Second component", axis=axis, scale=scale),
            coded("subtype", dict(zip(subtypes.groups.index, _COLOURS, strict=False))),
            tooltip=tips(subject="Patient", subtype="In"),
        )
        .add_params(pick("subject"))
        .properties(width=460, height=320)
    )
    caption = "A dot per case. Near ones disturb the same pathways."
    return Figure.of("Map of the patients", caption, chart, patients=subtypes.patients.dropna().reset_index())

"""Ranked pathways, and one pathway's genes in each pair."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from persgp_core.charts.cohorts import gene_shares
from persgp_core.charts.figure import MOST_PEOPLE, Figure, chart_of, pick, shortened, tips
from persgp_core.charts.theme import ACCENT, CALL_COLOURS, CASE_COLOUR, CATEGORIES, CONTROL_COLOUR, FAINT, MUTED, coded
from persgp_core.controls import tables
from persgp_core.pathways.hits import CONFIRMED, CONTROLS, EXPLORATORY, NO_HIT, UNCHECKED, UNCONFIRMED, Test
from persgp_core.pathways.names import readable
from persgp_core.results.courses import ALL_CASES
from persgp_core.results.details import COMBINED
from persgp_core.results.directions import DOWN, MIXED, UP

STATUS_COLOURS = {CONFIRMED: ACCENT, UNCONFIRMED: CATEGORIES[1], UNCHECKED: CATEGORIES[4], NO_HIT: MUTED}
PATTERN_COLOURS = {
    tables.SAME_GENES: ACCENT,
    tables.OWN_GENES: CATEGORIES[8],
    tables.UP: CASE_COLOUR,
    tables.DOWN: CONTROL_COLOUR,
    NO_HIT: MUTED,
}
_CALLS = {
    UP: (CALL_COLOURS[UP], "triangle-up"),
    DOWN: (CALL_COLOURS[DOWN], "triangle-down"),
    MIXED: (CALL_COLOURS[MIXED], "diamond"),
    "no call": (MUTED, "circle"),
    "untested": (MUTED, "cross"),
}


def coloured_by(table: pd.DataFrame, test: Test) -> tuple["pd.Series[str]", dict[str, str]]:
    """What colours a set: a hit's pattern, or in the paper's list whether it is confirmed."""
    if test == CONTROLS:
        return table["pattern"].where(table["status"] == CONFIRMED, NO_HIT), PATTERN_COLOURS
    return table["status"], STATUS_COLOURS


def with_theme_sizes(rows: pd.DataFrame) -> pd.DataFrame:
    """Where a row stands for several sets, its name says so."""
    if "sets" not in rows:
        return rows
    return rows.assign(suffix=[f" + {count - 1} alike" if count > 1 else "" for count in rows["sets"]])


def ranked_bars(
    rows: pd.DataFrame, measure: str, colours: dict[str, str], tooltips: dict[str, str], selected: str | None = None
) -> tuple[alt.LayerChart, pd.DataFrame]:
    """A clickable bar per row (pathway, value, status), with its name above it so that long names fit."""
    names = rows["pathway"].map(readable) + rows.get("suffix", "")
    rows = rows.assign(name=names, label=[shortened(name, 68) for name in names], selected=rows["pathway"] == selected)
    present = {status: colour for status, colour in colours.items() if status in set(rows["status"])}
    base = chart_of("rows").encode(
        alt.Y("pathway:N", sort=None, axis=None), tooltip=tips(name="Pathway", status="Finding", **tooltips)
    )
    shade = alt.Color("selected:N", scale=alt.Scale(domain=[True, False], range=[FAINT, "transparent"]), legend=None)
    bars = base.mark_bar(height=9, yOffset=8, cornerRadiusEnd=2, cursor="pointer").encode(
        alt.X("value:Q", title=measure, axis=alt.Axis(grid=False)),
        coded("status", present, legend=alt.Legend(orient="bottom")),
    )
    chart = alt.layer(
        bars,
        base.mark_text(align="left", x=2, dy=-6, cursor="pointer").encode(text="label:N"),
        base.mark_rect(cursor="pointer").encode(shade).add_params(pick("pathway")),
    )
    return chart.resolve_scale(color="independent").properties(width=560, height=alt.Step(33)), rows


def ranked_pathways(table: pd.DataFrame, test: Test, title: str, selected: str | None = None) -> Figure:
    """`table` is the top of that test's ranking."""
    status, colours = coloured_by(table, test)
    if test == CONTROLS:
        tooltips = {
            "specificity_fdr": "FDR|.2~g",
            "log2_difference": "Difference (log2)|+.2f",
            "cases": "Cases beyond the range|d",
        }
        value, measure = -np.log10(table["pattern_p"]), "Evidence against controls (−log10 p)"
        caption = (
            "Same genes: all cases move the same few. Own genes: each case moves its own. "
            "Up or down: the whole pathway moves."
        )
    else:
        tooltips = {"z": "z|.1f", "p": "p|.2~g", "fdr": "FDR|.2~g"}
        value, measure = table["z"], "Enrichment (z)"
        caption = f"The paper's test, ordered by p, then z. Unless confirmed, a pathway is {EXPLORATORY}."
    tooltips = {"size": "Genes|,"} | tooltips
    rows = table.filter(["sets", *tooltips]).astype(dict.fromkeys(tooltips, float)).assign(value=value, status=status)
    chart, rows = ranked_bars(with_theme_sizes(rows.reset_index()), measure, colours, tooltips, selected)
    return Figure.of(title, caption, chart, rows=rows)


def pair_grid(grid: pd.DataFrame, title: str, score_name: str, most: int, pairs: Sequence[str] = ()) -> Figure:
    """`grid` as from `pathway_grid`. Of a cohort, only the chosen `pairs` get a column."""
    called = grid.loc[grid["de"] & (grid["pair"] != COMBINED), "gene"].nunique()
    caption = f"{called} of its {grid['gene'].nunique()} genes are DE in at least one pair."
    if _is_summarised(grid["pair"], pairs):
        return _summary(grid[grid["pair"] != COMBINED], "de", title, caption, "Pairs in which it is DE", most)
    caption += " “All” pools cases and controls, and is exploratory. Arrows point where case and control differ most."
    shown = _of_chosen(grid, "pair", "de", pairs)
    return _gene_grid(shown, ("pair", "de"), title, caption, score_name, most)


def patient_grid(grid: pd.DataFrame, title: str, most: int, cases: Sequence[str] = ()) -> Figure:
    """`grid` as from `results.courses.patient_grid`. Of a cohort, only the chosen `cases` get a column."""
    called = grid.loc[grid["beyond"] & (grid["subject"] != ALL_CASES), "gene"].nunique()
    caption = f"{called} of its {grid['gene'].nunique()} genes are beyond the healthy range in at least one case."
    if _is_summarised(grid["subject"], cases):
        return _summary(grid[grid["subject"] != ALL_CASES], "beyond", title, caption, "Cases beyond the range", most)
    caption += " “All” marks a difference that the cases share."
    shown = _of_chosen(grid, "subject", "beyond", cases)
    return _gene_grid(shown, ("subject", "beyond"), title, caption, "BF", most)


def _is_summarised(columns: "pd.Series[str]", chosen: Sequence[str]) -> bool:
    return columns.nunique() > MOST_PEOPLE + 1 and not chosen


def _of_chosen(grid: pd.DataFrame, column: str, called: str, chosen: Sequence[str]) -> pd.DataFrame:
    """Their columns and the pooled one, with their own genes first."""
    if not chosen:
        return grid
    cells = grid[grid[column].isin([*chosen, COMBINED, ALL_CASES])]
    own_calls = (cells[called] & cells[column].isin(chosen)).groupby(cells["gene"]).transform("sum")
    return cells.iloc[np.argsort(-own_calls.to_numpy(), kind="stable")]


def _summary(grid: pd.DataFrame, called: str, title: str, caption: str, measure: str, most: int) -> Figure:
    counts = grid.groupby("gene", sort=False)[called].sum().sort_values(ascending=False, kind="stable")
    cells = grid.set_index("gene").loc[counts.index[:most]].reset_index().rename(columns={called: "called"})
    return gene_shares(cells, title, f"{caption} The top {most} are shown." if len(counts) > most else caption, measure)


def _gene_grid(
    grid: pd.DataFrame, fields: tuple[str, str], title: str, caption: str, score_name: str, most: int
) -> Figure:
    """`fields` name the grid's columns, of which the last pools the others, and its calls."""
    column, called = fields
    genes, pairs = grid["gene"].unique(), grid[column].unique()
    cells = grid[grid["gene"].isin(genes[:most])]
    cells = cells.assign(
        call=np.select([cells[called], cells["score"].notna()], [cells["direction"], "no call"], "untested")
    )
    shown = {call: look for call, look in _CALLS.items() if call in {UP, DOWN, *cells["call"]}}
    narrow = len(pairs) < 10 and max(map(len, pairs[:-1])) < 6
    base = chart_of("cells").encode(
        alt.X(
            f"{column}:N",
            title=None,
            sort=None,
            axis=alt.Axis(
                orient="top",
                labelAngle=0 if narrow else -50,
                labelExpr=f"datum.value == '{pairs[-1]}' ? 'all' : datum.value",
            ),
        ),
        alt.Y("gene:N", title=None, sort=None),
        tooltip=tips(
            gene="Gene",
            feature="Feature",
            **{column: column.capitalize()},
            call="Call",
            score=f"{score_name}|,.1f",
            difference="Largest difference (log2)|+.2f",
        ),
    )
    legend = alt.Legend(orient="bottom", symbolSize=110, columnPadding=6)
    marks = base.mark_point(filled=True, opacity=1).encode(
        coded("call", {call: colour for call, (colour, _) in shown.items()}, legend=legend),
        alt.Shape(
            "call:N",
            title=None,
            legend=legend,
            scale=alt.Scale(domain=list(shown), range=[shape for _, shape in shown.values()]),
        ),
        size=alt.condition(f"datum.{called}", alt.value(170 if len(pairs) <= 20 else 50), alt.value(18)),
    )
    targets = base.mark_rect(color="transparent", stroke=FAINT, strokeWidth=0.5, cursor="pointer").add_params(
        pick("gene")
    )
    chart = alt.layer(marks, targets).properties(width=min(max(44 * len(pairs), 330), 800), height=alt.Step(19))
    if len(genes) > most:
        caption += f" The top {most} are shown."
    return Figure.of(title, caption, chart, cells=cells)

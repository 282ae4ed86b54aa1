"""The one way in which pages show a chart or a table, with its downloads."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from pages.shared.background import needed
from pages.shared.controls import guarded
from pages.shared.text import label, remark
from pages.shared.workspace import current_workspace
from persgp_core.charts.figure import PICK, Figure, Recipe
from persgp_core.charts.views import draw
from persgp_core.pathways.names import readable
from persgp_core.runtime.digest import digest
from persgp_core.sharing.csv_files import csv_bytes, flat, safe_file_name
from persgp_core.sharing.pins import PERSONALISED, pin_of

OnPick = Callable[[dict[str, Any]], object]

_MOST_ROWS = 5000
_PAGE_FONT = "Source Sans, sans-serif"  # which Streamlit gives to axes and legends in any case
_PADDING = {"top": 4, "left": 2, "right": 4, "bottom": 2}
_COLUMNS: dict[str, tuple[str, str | None, str | None]] = {
    "size": ("Genes", "%d", "Genes of the set that were tested"),
    "score": ("Score", "%.3g", "Geometric mean over pairs of the share of DE genes that lie in the set"),
    "z": ("z", "%.1f", "Standard deviations above what chance gives"),
    "p": ("p", "%.1e", "A permutation p-value cannot fall below 1 / (permutations + 1)"),
    "time_overlap": (
        "Overlap of times",
        "percent",
        "The time during which both were followed, over that during which either was",
    ),
    "missing": ("Missing", "percent", None),
    "specificity_p": ("p against controls", "%.2g", "The share of shuffles of the people that look as extreme"),
    "specificity_fdr": ("FDR against controls", "%.2g", "At or under the cut-off, the pathway is a hit"),
    "pattern": ("Pattern", None, "Cases move their own genes, the same genes, or the whole pathway up or down"),
    "log2_difference": ("Difference (log2)", "%+.2f", "Cases less controls, where they differ most"),
    "cases": ("Cases", "%d", "Cases in whom its genes are beyond the healthy range"),
    "cases_beyond": ("Cases", "%d", "Cases in whom the gene is beyond the healthy range"),
    "shared_bf": ("Shared BF", "%.1f", "The log Bayes factor that the groups differ"),
    "own_bf": ("BF", "%.1f", "The log Bayes factor that this person differs from the controls"),
    "onset": ("Onset", "%.3g", "The time of the last sample in the first window that passes"),
    "sets": ("Hits", "%d", "Hits that rest on the same genes"),
    "log_fc": ("log2 fold change", "%.2f", "Cases minus controls"),
    "jaccard": ("Genes shared", "percent", "The Jaccard index"),
    "share_of_pool": ("Share of the pool", "percent", None),
    "share_of_groupwise": ("Share of group-wise DE", "percent", None),
    "bonferroni": ("Bonferroni p", "%.1e", None),
    "p_unweighted": ("Unweighted p", "%.1e", "The same test with all weights 1 (CAMERA)"),
    "lr": ("Likelihood ratio", "%.1f", None),
    "p_mixture": ("Chi-square p", "%.1e", "The published p-value, which is too liberal"),
    "r_t": ("R_T", "%.2f", "The spread at one time, over the whole spread"),
    "r_i": ("R_I", "%.2f", "1 less the spread within a subject, over the whole spread"),
    **{
        f"{kind}_{test}": (f"{name} {words}", "%.1e", None)
        for kind, name in (("p", "p"), ("fdr", "FDR"))
        for test, words in (("time", "time"), ("group", "level"), ("group_time", "trend"))
    },
    "level": ("Noise level", "%g", "A multiple of the study's own noise"),
    "sd": ("SD (log2)", "%.3f", None),
    "time": ("Time", "%g", None),
    "gp_error": ("Error of the curve", "%.3f", None),
    "linear_error": ("Error of a line", "%.3f", None),
    "coverage": ("Inside the band", "percent", None),
    "fdr": ("FDR", "%.2g", "False discovery rate"),
}


def download(text: str, name: str, make: Callable[[], bytes], key: str, **options: Any) -> None:
    """`make` runs only on a click, in another thread."""
    st.download_button(text, make, safe_file_name(name), key=key, on_click="ignore", **options)


def show_recipe(recipe: Recipe, key: str, on_pick: OnPick | None = None) -> None:
    analysis = current_workspace().analysis
    assert analysis is not None
    show_figure(needed(f"figure {key}", recipe, lambda: draw(analysis, recipe)), key, on_pick)


def show_figure(figure: Figure, key: str, on_pick: OnPick | None = None, scope: str = PERSONALISED) -> None:
    """`scope` says whose settings a pin of it must keep; see `Pin`."""
    with st.container(key=f"figure-{key}", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False, gap="xsmall"):
            label(figure.title)
            _pin_button(figure, key, scope)
            with st.popover("Save", type="tertiary"):
                for kind in ("svg", "png", "pdf"):
                    download(
                        kind.upper(),
                        f"{figure.title}.{kind}",
                        partial(figure.image, kind),
                        f"{key}-{kind}",
                        width="stretch",
                    )
                data = next(iter(figure.tables.values()))
                download("CSV", f"{figure.title}.csv", partial(csv_bytes, data), f"{key}-csv", width="stretch")
        draw_chart(figure, key, on_pick)
        if figure.caption:
            remark(figure.caption)


def _pin_button(figure: Figure, key: str, scope: str) -> None:
    workspace = current_workspace()
    analysis, window = workspace.analysis, workspace.window
    assert analysis is not None

    def pin() -> None:
        workspace.pins = (*workspace.pins, pin_of(analysis, figure, st.session_state[f"{key}-note"], scope, window))
        st.session_state[f"{key}-pin"] = False
        st.toast("Pinned. It is on the Report page.", icon=":material/keep:")

    popover = st.popover("Pin", type="tertiary", key=f"{key}-pin", on_change=lambda: None)
    if popover.open:
        with popover, st.form(f"{key}-form", clear_on_submit=True, border=False, width=340):
            st.text_area("Note", key=f"{key}-note", placeholder="What should the room take from this?")
            st.form_submit_button("Pin it", type="primary", on_click=pin)


def draw_chart(figure: Figure, key: str, on_pick: OnPick | None = None, fixed: bool = False) -> None:
    """Unless `fixed`, a chart that can stretch fills its column."""
    # Streamlit updates a chart's data in place only reliably for one table, so the data are part of its identity.
    identity = digest(list(figure.tables.values()))[:12]
    spec = figure.spec | {"datasets": dict(figure.tables), "usermeta": {"identity": identity}, "padding": _PADDING}
    spec["config"] = figure.spec["config"] | {"font": _PAGE_FONT}
    fixed = fixed or bool({"facet", "vconcat", "hconcat"} & spec.keys())
    if not fixed:
        spec["autosize"] = {"type": "fit-x", "contains": "padding"}
    options: dict[str, Any] = {
        "spec": spec,
        "theme": None,
        "width": "content" if fixed else "stretch",
        "alt": figure.title,
    }
    if on_pick is not None:
        state = f"{key}-{identity}"

        def picked() -> None:
            if points := st.session_state[state]["selection"].get(PICK):
                on_pick(points[0])

        options |= {"key": state, "on_select": guarded(picked), "selection_mode": PICK}
    st.vega_lite_chart(**options)


def show_table(table: pd.DataFrame, name: str, on_pick: Callable[[Any], object] | None = None, **options: Any) -> None:
    """`on_pick` gets the index label of the clicked row. The download holds all rows."""
    shown = flat(table.head(_MOST_ROWS))
    config: dict[str, Any] = {}
    for column in shown.columns:
        title, number_format, tip = _COLUMNS.get(column, (column.replace("_", " "), "%.3g", None))
        title = title.capitalize() if title.islower() and len(title) > 1 and title[1] != " " else title
        if shown[column].dtype.kind == "f":
            config[column] = st.column_config.NumberColumn(title, format=number_format, help=tip)
        else:
            config[column] = st.column_config.Column(title, help=tip)
    if "pathway" in shown:
        shown["pathway"] = shown["pathway"].map(readable)
        config["pathway"] = st.column_config.TextColumn("Pathway", width=370)
    for lists in {"genes", "leading_genes"} & set(shown.select_dtypes("str")):
        shown[lists] = (
            shown[lists].str.slice(0, 150).str.replace(r"^(.{130,}?);.*", r"\1;…", regex=True).str.replace(";", ", ")
        )
        config[lists] = st.column_config.TextColumn("Leading genes", width="large")
    if on_pick is not None:
        # A selection is a position, so it must not outlive the rows that it was made in.
        state = f"{name}-rows-{digest(table.index[:_MOST_ROWS])[:12]}"

        def picked() -> None:
            if cells := st.session_state[state]["selection"]["cells"]:
                on_pick(table.index[cells[0][0]])

        options |= {"key": state, "on_select": guarded(picked), "selection_mode": "single-cell"}
    with st.container(key=f"table-{name}", gap="xsmall"):
        st.dataframe(shown, hide_index=True, column_config=config, placeholder="", **options)
        with st.container(horizontal=True, vertical_alignment="center"):
            download(
                "CSV",
                f"{name}.csv",
                partial(csv_bytes, table),
                f"{name}-table-csv",
                type="tertiary",
                icon=":material/download:",
            )
            if len(table) > _MOST_ROWS:
                remark(f"The first {_MOST_ROWS:,} of {len(table):,} rows are shown; the CSV has all.")

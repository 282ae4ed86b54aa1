"""One colour-blind-safe theme (Okabe-Ito colours) that reads on light and dark backgrounds."""

from typing import Any

import altair as alt

CASE_COLOUR = "#D55E00"
CONTROL_COLOUR = "#2B8CCB"
JOINT_COLOUR = "#8C8C8C"
ACCENT = "#009E73"
MUTED = "#A9AFB8"
WINDOW_COLOUR = "#E6B800"
INK = "currentColor"  # follows the page's text colour; black in exports
FAINT = "rgba(128,128,128,0.18)"
CATEGORIES = ["#2B8CCB", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#B8A800", "#8C8C8C", "#7B61C4"]
CALL_COLOURS = {"up": CASE_COLOUR, "down": CONTROL_COLOUR, "mixed": CATEGORIES[8]}
SEQUENTIAL = ["#E3F2EC", "#7CCBB0", "#009E73", "#00543E"]
DIVERGING = [CONTROL_COLOUR, "#EFEFEF", CASE_COLOUR]
FONT = "Arial, Helvetica, Liberation Sans, sans-serif"

_TEXT = {"labelColor": INK, "titleColor": INK, "labelFontSize": 13, "titleFontSize": 13, "titleFontWeight": "normal"}
CONFIG: dict[str, Any] = {
    "font": FONT,
    "background": "transparent",
    "view": {"stroke": None},
    "axis": {**_TEXT, "gridColor": FAINT, "domainColor": JOINT_COLOUR, "tickColor": JOINT_COLOUR, "labelLimit": 260},
    "axisQuantitative": {"tickCount": 5},
    "axisDiscrete": {"ticks": False, "domain": False, "labelPadding": 6, "labelLimit": 420},
    "legend": {
        **_TEXT,
        "orient": "top",
        "labelLimit": 320,
        "titleLimit": 400,
        "gradientLength": 150,
        "offset": 8,
        "symbolOpacity": 1,
    },
    "header": {**_TEXT, "labelFontWeight": "bold", "labelPadding": 4},
    "title": {
        "color": INK,
        "subtitleColor": INK,
        "anchor": "start",
        "fontSize": 17,
        "subtitleFontSize": 13,
        "offset": 10,
    },
    "text": {"color": INK, "fontSize": 13},
    "range": {"category": CATEGORIES, "heatmap": SEQUENTIAL, "ramp": SEQUENTIAL, "diverging": DIVERGING},
}


def coded(field: str, colours: dict[str, str], **options: Any) -> alt.Color:
    """A colour for each named value."""
    return alt.Color(
        f"{field}:N", scale=alt.Scale(domain=list(colours), range=list(colours.values())), title=None, **options
    )


def group_colour(joint: bool = False) -> alt.Color:
    return coded("group", {"case": CASE_COLOUR, "control": CONTROL_COLOUR} | ({"joint": JOINT_COLOUR} if joint else {}))


_LARGE = {"labelFontSize": 16, "titleFontSize": 16}
LARGE_CONFIG = CONFIG | {part: CONFIG[part] | _LARGE for part in ("axis", "legend", "header")}
LARGE_CONFIG |= {
    "text": CONFIG["text"] | {"fontSize": 16},
    "axisDiscrete": CONFIG["axisDiscrete"] | {"labelLimit": 520},
}

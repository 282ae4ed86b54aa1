"""One finding at a time, for a projector."""

import streamlit as st

from pages.shared.background import needed
from pages.shared.controls import declared_widget, guarded
from pages.shared.display import draw_chart
from pages.shared.frame import messages
from pages.shared.navigation import link
from pages.shared.results import findings, loaded_analysis
from pages.shared.text import paragraph, remark
from pages.shared.workspace import current_workspace
from persgp_core.charts.views import can_draw
from persgp_core.settings import Settings
from persgp_core.sharing.pins import Pin, at_threshold

workspace, analysis = current_workspace(), loaded_analysis()
view = workspace.view
slides = [(pin, page) for pin in findings(analysis) for page in range(len(pin.slides()))]
index = min(view.get("slide", 0), len(slides) - 1)
pinned, page = slides[index]
# The question "and at a stricter threshold?" changes neither the pins nor the settings.
asked: float = st.session_state.get("asked_bf", {}).get(index, pinned.settings.bf)


def slide(pin: Pin) -> None:
    paragraph("slide-title", pin.title)
    if pin.note:
        paragraph("slide-note", pin.note)
    draw_chart(pin.figure.enlarged(), "slide", fixed=True)
    paragraph("slide-caption", f"{pin.figure.caption} {pin.context}. {pin.caveat(analysis)}")


with st.bottom, st.container(horizontal=True, vertical_alignment="center", key="slide-controls", wrap=False):
    st.button("Previous", disabled=index == 0, key="previous", on_click=guarded(lambda: view.update(slide=index - 1)))
    st.button(
        "Next",
        disabled=index == len(slides) - 1,
        key="next",
        type="primary",
        on_click=guarded(lambda: view.update(slide=index + 1)),
    )
    st.button("First", key="first", on_click=guarded(lambda: view.update(slide=0)))
    remark(f"{index + 1} of {len(slides)}")
    if can_draw(pinned.figure.recipe):
        declared_widget(Settings(bf=asked), "bf", "slide-bf", lambda bf: st.session_state.update(asked_bf={index: bf}))
    link("report", "Leave", ":material/close:")
with st.container(key="slide", gap="xsmall"), messages():
    pages = (pinned if asked == pinned.settings.bf else needed(at_threshold, pinned, analysis, asked)).slides()
    slide(pages[min(page, len(pages) - 1)])

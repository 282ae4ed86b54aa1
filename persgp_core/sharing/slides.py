"""The deck: 16:9, a finding per slide, with titles and notes that stay editable."""

import io
import textwrap
from collections.abc import Sequence
from datetime import date
from typing import Any

from persgp_core.analysis import Analysis
from persgp_core.charts.renderer import rendered
from persgp_core.results.sentences import study_sentence
from persgp_core.runtime.arrays import blocks
from persgp_core.runtime.work import in_parallel
from persgp_core.sharing import provenance
from persgp_core.sharing.pins import Pin, default_pins

Box = tuple[float, float, float, float]  # left, top, width, height, in inches

_WIDTH, _HEIGHT, _MARGIN = 40 / 3, 7.5, 0.5
_FULL = _WIDTH - 2 * _MARGIN
_EMU_PER_INCH = 914_400
_TITLE, _TITLE_ONLY = 0, 5  # layouts of the default template
_INK, _QUIET = "1C2128", "59636E"


def slide_deck(analysis: Analysis, pins: Sequence[Pin] = ()) -> bytes:
    """A slide per finding.

    Args:
        analysis: The study and its settings.
        pins: The findings to show; by default, the leading ones.

    Returns:
        The PowerPoint file's bytes.
    """
    import pptx
    from pptx.util import Emu

    pins = [slide for pin in pins or default_pins(analysis) for slide in pin.slides()]
    calls = [pin.figure.enlarged().rendering("png", titled=False, ppi=190) for pin in pins]
    halves = in_parallel("Drawing slides", rendered, [calls[part] for part in blocks(len(calls), -(-len(calls) // 2))])
    pictures = [picture for half in halves for picture in half]
    deck = pptx.Presentation()
    deck.slide_width, deck.slide_height = Emu(round(_WIDTH * _EMU_PER_INCH)), Emu(round(_HEIGHT * _EMU_PER_INCH))
    for shape in deck.slide_master.placeholders:  # so that slides which the user adds fit 16:9 too
        shape.left, shape.width = round(shape.left * 4 / 3), round(shape.width * 4 / 3)
    properties = deck.core_properties
    properties.title, properties.last_modified_by, properties.comments = "PersGP findings", "PersGP", ""

    opening = deck.slides.add_slide(deck.slide_layouts[_TITLE])
    _write(opening.shapes.title, analysis.study.name, (1, 1.6, _WIDTH - 2, 1.8), 48, bold=True)
    caveat = pins[0].caveat(analysis)
    about = f"{study_sentence(analysis.study)}\n{analysis.study.dataset.credit}\nPersGP, {date.today().isoformat()}"
    about = f"{about}\n{caveat}".strip()
    _write(opening.placeholders[1], about.replace("\n\n", "\n"), (1, 3.6, _WIDTH - 2, 3), 22, _QUIET)
    for pin, picture in zip(pins, pictures, strict=True):
        _finding(
            _titled_slide(deck, pin.title), pin, picture, f"{pin.caveat(analysis)} {pin.warning(analysis)}".strip()
        )

    closing, paragraph = _titled_slide(deck, "Methods"), provenance.methods_paragraph(analysis)
    _text(closing, paragraph, (_MARGIN, 1.3, _FULL, 5.7), 20)
    closing.notes_slide.notes_text_frame.text = "\n".join(
        [paragraph, *provenance.references_of(paragraph), provenance.reproducing_command(analysis)]
    )
    deck.save(saved := io.BytesIO())
    return saved.getvalue()


def _titled_slide(deck: Any, title: str) -> Any:
    slide = deck.slides.add_slide(deck.slide_layouts[_TITLE_ONLY])
    _write(slide.shapes.title, title, (_MARGIN, 0.25, _FULL, 0.95), 30, bold=True)
    return slide


def _finding(slide: Any, pin: Pin, picture: bytes, warning: str) -> None:
    """The text goes beside the chart or under it, whichever leaves the chart larger."""
    shape = slide.shapes.add_picture(io.BytesIO(picture), 0, 0)
    aspect = shape.width / shape.height
    beside = (_MARGIN, 1.25, 8.6, 5.6), (9.2, 1.4, 3.65, 3.2), (9.2, 4.7, 3.65, 2.1)
    under = (_MARGIN, 1.2, _FULL, 4.2 if pin.note else 5.0), (_MARGIN, 5.5, _FULL, 0.75), (_MARGIN, 6.27, _FULL, 0.6)
    area, note, caption = max(beside, under, key=lambda boxes: min(boxes[0][2], boxes[0][3] * aspect))
    width = min(area[2], area[3] * aspect)
    _place(shape, (area[0] + (area[2] - width) / 2, area[1] + (area[3] - width / aspect) / 2, width, width / aspect))
    if pin.note:
        _text(slide, pin.note, note, 22)
    if pin.figure.caption:
        _text(slide, pin.figure.caption, caption, 16, _QUIET)
    _text(slide, f"{pin.context}. {warning}", (_MARGIN, 6.88, _FULL, 0.56), 13, _QUIET)
    slide.notes_slide.notes_text_frame.text = "\n".join(
        filter(None, [pin.note, pin.figure.caption, pin.context, warning])
    )


def _text(slide: Any, text: str, box: Box, points: int, colour: str = _INK) -> None:
    _write(slide.shapes.add_textbox(0, 0, 0, 0), text, box, points, colour)


def _place(shape: Any, box: Box) -> None:
    shape.left, shape.top, shape.width, shape.height = (round(inches * _EMU_PER_INCH) for inches in box)


def _write(shape: Any, text: str, box: Box, points: int, colour: str = _INK, bold: bool = False) -> None:
    from pptx.dml.color import RGBColor
    from pptx.enum.text import PP_ALIGN
    from pptx.util import Pt

    _place(shape, box)
    shape.text_frame.word_wrap = True
    shape.text_frame.text, points = _fitted(text, box, points)
    for paragraph in shape.text_frame.paragraphs:
        paragraph.alignment = PP_ALIGN.LEFT
        for run in paragraph.runs:
            run.font.name, run.font.size, run.font.bold = "Arial", Pt(points), bold
            run.font.color.rgb = RGBColor.from_string(colour)  # type: ignore[no-untyped-call]


def _fitted(text: str, box: Box, largest: int) -> tuple[str, int]:
    """The largest size at which the text fits its box. What not even 12 points can hold is left to the notes."""
    for points in range(largest, 11, -1):
        per_line, room = int((box[2] - 0.2) * 72 / (0.54 * points)), max(int((box[3] - 0.1) * 72 / (1.2 * points)), 1)
        lines = [line for paragraph in text.splitlines() for line in textwrap.wrap(paragraph, per_line) or [""]]
        if len(lines) <= room:
            return text, points
    return f"{' '.join(lines[:room])[:-2]}…", 12

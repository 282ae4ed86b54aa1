"""A page about one new subject."""

from base64 import b64encode
from datetime import date

from persgp_core.analysis import Analysis
from persgp_core.charts.personal import profile_figures
from persgp_core.charts.renderer import rendered
from persgp_core.errors import InputError
from persgp_core.results.new_subjects import FOR_RESEARCH, NewSubjects
from persgp_core.results.sentences import patient_sentence
from persgp_core.sharing.templates import template


def subject_report(analysis: Analysis, scored: NewSubjects, subject: str) -> bytes:
    profile, notes, pictures = scored.profiles[subject], list(scored.notes), {}
    figures = profile_figures(profile, subject)
    try:
        images = rendered([own.rendering("svg") for own in figures]) if figures else []
        pictures = {own.title: b64encode(image).decode() for own, image in zip(figures, images, strict=True)}
    except InputError as error:
        notes.append(str(error))
    page: str = template("subject.html.jinja").render(
        subject=subject,
        for_research=FOR_RESEARCH,
        sentence=patient_sentence(subject, profile),
        pictures=pictures,
        analysis=analysis,
        notes=notes,
        today=date.today().isoformat(),
    )
    return page.encode(errors="replace")

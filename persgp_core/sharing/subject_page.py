"""A page about one new subject."""

from base64 import b64encode
from datetime import date

from persgp_core.analysis import Analysis
from persgp_core.charts.personal import profile_figures
from persgp_core.results.new_subjects import FOR_RESEARCH, NewSubjects
from persgp_core.results.sentences import patient_sentence
from persgp_core.sharing.templates import template


def subject_report(analysis: Analysis, scored: NewSubjects, subject: str) -> bytes:
    profile = scored.profiles[subject]
    page: str = template("subject.html.jinja").render(
        subject=subject,
        for_research=FOR_RESEARCH,
        sentence=patient_sentence(subject, profile),
        pictures={own.title: b64encode(own.image("svg")).decode() for own in profile_figures(profile, subject)},
        analysis=analysis,
        notes=scored.notes,
        today=date.today().isoformat(),
    )
    return page.encode(errors="replace")

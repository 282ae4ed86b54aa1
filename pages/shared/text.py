"""Text on a page. Names from users' files are shown as typed, never read as Markdown or HTML."""

import html
import re
from collections.abc import Mapping, Sequence

import streamlit as st


def escaped(text: str) -> str:
    """For the widgets that read Markdown. The word joiner keeps arrows, dashes, emoji and links from forming."""
    joined = re.sub(r"(?<=[-<>:])(?=[->=])(?!-[a-z])|(?<=:)(?=\S)|(?<=www)(?=\.)|(?=@)", "\u2060", text)
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", joined)


def without_flags(message: object) -> str:
    """The command line's options mean nothing on a page."""
    return re.sub(r" \(--[a-z][^()]*\)", "", str(message))


def paragraph(style: str, text: str) -> None:
    st.html(f'<p class="{style}">{html.escape(text)}</p>')


def headline(text: str) -> None:
    """The page's answer."""
    paragraph("headline", text)


def label(text: str) -> None:
    paragraph("label", text)


def remark(text: str) -> None:
    paragraph("remark", text)


def bullets(notes: Sequence[str]) -> None:
    if notes:
        st.html(
            '<ul class="notes">' + "".join(f"<li>{html.escape(without_flags(note))}</li>" for note in notes) + "</ul>"
        )


def facts(entries: Mapping[str, str]) -> None:
    rows = (f"<tr><th>{html.escape(title)}</th><td>{html.escape(text)}</td></tr>" for title, text in entries.items())
    st.html(f'<table class="facts">{"".join(rows)}</table>')


def complain(message: object) -> None:
    st.error(escaped(without_flags(message)), icon=":material/error:")


def explain(message: object) -> None:
    st.info(escaped(without_flags(message)), icon=":material/info:")


def caution(message: object) -> None:
    st.warning(escaped(without_flags(message)), icon=":material/history:")


def warn(message: object) -> None:
    st.warning(escaped(without_flags(message)), icon=":material/warning:")

"""The command line's grammar. It imports nothing heavy."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import get_args

from persgp_core.method_settings import Algorithm
from persgp_core.runtime.installation import VERSION


def _span(text: str) -> tuple[float, float]:
    try:
        start, end = map(float, text.split(":"))
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not START:END, as in --window=0:12") from None
    return start, end


def _time_or_span(text: str) -> tuple[float, float | None]:
    return _span(text) if ":" in text else (float(text), None)


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{text!r} has no '='")
    return name, value


def _pair(text: str) -> tuple[str, str, tuple[str, ...]]:
    name, subjects = _assignment(text)
    case, _, controls = subjects.partition(":")
    return name, case, tuple(controls.split(","))


def _dashboard(parser: ArgumentParser) -> None:
    parser.add_argument("project", nargs="?", metavar="FILE.persgp", help="a project to open")
    parser.add_argument("--port", type=int, metavar="N", help="default: 8501, or the next that is free")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")


def _study(parser: ArgumentParser) -> None:
    parser.add_argument(
        "expression", metavar="EXPRESSION", help="the matrix of features x samples, or a .persgp project"
    )
    parser.add_argument("samples", nargs="?", metavar="SAMPLES", help="the sample sheet")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder for the results")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    parser.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")
    add = parser.add_argument_group("input").add_argument
    add(
        "--gene-sets",
        action="append",
        default=[],
        metavar="FILE",
        help="repeatable; also hallmark, reactome or go_bp (default: the first two)",
    )
    add("--min-size", type=int, default=5, metavar="N", help="the smallest set tested (default: 5)")
    add("--name", help="what reports call the study")
    add("--annotation", metavar="FILE", help="maps features to genes")
    add("--time-unit", choices=["hours", "days", "weeks", "months", "years"])
    add("--scale", choices=["auto", "log2", "linear", "counts"], default="auto")
    add("--case", metavar="LABEL", help="the group that holds the cases")
    add("--control", metavar="LABEL", help="the group that holds the controls")
    add(
        "--column",
        type=_assignment,
        action="append",
        default=[],
        metavar="ROLE=NAME",
        help="the sheet's column for sample, subject, group, time, pair or event_time",
    )
    add(
        "--date-origin",
        choices=["subject", "study"],
        default="subject",
        help="whose first sample calendar dates count from",
    )
    for option, file in (
        ("--sheet", "matrix"),
        ("--samples-sheet", "sample sheet"),
        ("--annotation-sheet", "annotation"),
    ):
        add(option, metavar="NAME", help=f"the Excel sheet that holds the {file}")
    add("--drop", action="append", default=[], metavar="NAME", help="leave out a sample, subject or pair; repeatable")


def _run(parser: ArgumentParser) -> None:
    _study(parser)
    parser.add_argument("--report", action="store_true", help="also write report.html, slides.pptx and results.xlsx")
    add = parser.add_argument_group("pairing").add_argument
    add("--design", choices=["paired", "all-controls"], default="paired")
    add(
        "--match-on",
        action="append",
        metavar="COLUMN",
        help="for a sheet with no pairs; repeatable (default: sex and age; '' for none)",
    )
    add(
        "--pair",
        type=_pair,
        action="append",
        metavar="NAME=CASE:CONTROL",
        help="in place of the sheet's pairs; repeatable",
    )
    add("--controls-per-case", type=int, default=1, metavar="N")
    add = parser.add_argument_group("analysis").add_argument
    add(
        "--window",
        type=_span,
        action="append",
        default=[],
        metavar="START:END",
        help="repeatable; write --window=-12:0",
    )
    add(
        "--before-event",
        type=float,
        action="append",
        default=[],
        metavar="LENGTH",
        help="a window that ends at each pair's event; repeatable",
    )
    add(
        "--around-event",
        type=_span,
        action="append",
        default=[],
        metavar="START:END",
        help="a window whose times count from the event",
    )
    add("--bf", type=float, default=4.0, help="the BF threshold (default: 4)")
    add("--kl", type=float, metavar="VALUE", help="the KL threshold (default: derived from --bf)")
    add("--fdr", type=float, default=0.1, help="the cut-off for hits (default: 0.1)")
    add("--null", choices=["matched", "paper"], default="matched")
    add("--permutations", type=int, metavar="N", help="default: 100,000, or 20 per set if that is more")
    add = parser.add_argument_group("checks").add_argument
    add(
        "--no-specificity",
        action="store_true",
        help="skip the test against controls, and give the paper's exploratory list",
    )
    add("--robustness", action="store_true", help="also leave out visits and pairs, add noise, and vary the threshold")
    add("--scan", type=int, nargs="?", const=20, metavar="N", help="also slide N windows along time (default: 20)")
    add("--scan-width", type=float, metavar="LENGTH", help="default: a ninth of the span")
    add("--scan-to-event", action="store_true", help="slide them towards the event")
    add("--replicate", metavar="FILE", help="correlate with another study's pathway table")
    add = parser.add_argument_group("model").add_argument
    add("--baseline", action="store_true", help="centre each subject, so that only shapes are compared")
    add("--length-scale", type=float, metavar="L", help="in the study's unit (default: from the visits)")
    add("--length-spread", type=float, metavar="X", help="the prior sd of the length scale, over L")
    add("--signal-scale", type=float, metavar="X", help="the scale of the prior on the signal's sd")
    add("--noise-scale", type=float, metavar="X", help="the scale of the prior on the noise variance")


def _method(parser: ArgumentParser) -> Callable[..., object]:
    _study(parser)
    add = parser.add_argument_group("method").add_argument
    add("--as-published", action="store_true", help="the authors' version, which is too liberal; see the docs")
    return add


def _peep(parser: ArgumentParser) -> None:
    add = _method(parser)
    add(
        "--at",
        type=_time_or_span,
        default=(None, None),
        metavar="TIME",
        help="or START:END (default: the mean of all visits)",
    )
    add("--threshold", type=float, default=2.5, metavar="Z", help="default: 2.5")


def _funnel(parser: ArgumentParser) -> None:
    add = _method(parser)
    add("--subject", action="append", default=[], metavar="ID", help="only this subject; repeatable")
    add("--iqr", type=float, default=0.0, metavar="X", help="leave out genes with a smaller interquartile range")


def _mixed(parser: ArgumentParser) -> Callable[..., object]:
    add = _method(parser)
    add(
        "--group",
        action="append",
        default=[],
        metavar="LABEL",
        help="repeatable; one gives the one-group test (default: all)",
    )
    return add


def _lmms(parser: ArgumentParser) -> None:
    add = _mixed(parser)
    add("--subject-terms", choices=["slope", "intercept", "none", "auto"], default="slope", help="of the tests")
    add("--filter", choices=["mixture", "cut-offs", "none"], default="mixture", help="decides what is clustered")
    add("--most-r-t", type=float, default=0.9, metavar="X", help="for --filter cut-offs (default: 0.9)")
    add("--most-r-i", type=float, default=0.3, metavar="X", help="for --filter cut-offs (default: 0.3)")
    add("--cluster-on", choices=["curves", "derivatives", "means"], default="curves")
    add("--algorithm", choices=get_args(Algorithm), help="default: by the Dunn index")
    add("--clusters", type=int, choices=range(2, 10), metavar="N", help="2 to 9 (default: by the Dunn index)")


def _tcgsa(parser: ArgumentParser) -> None:
    add = _mixed(parser)
    add("--trend", choices=["linear", "cubic", "spline"], default="linear")
    add(
        "--model",
        choices=["1", "1bis", "2"],
        help="default: 1, or 1bis as published; several groups build model 2 on it",
    )
    add("--sizes", type=_span, default=(10, 500), metavar="MIN:MAX", help="of the sets tested (default: 10:500)")
    add("--predict", action="append", default=[], metavar="PATHWAY", help="also write its genes' profiles per subject")


COMMANDS: dict[str, tuple[str, Callable[[ArgumentParser], None]]] = {
    "dashboard": ("open the dashboard on 127.0.0.1 (the default)", _dashboard),
    "run": ("the personalised pathway analysis, without a browser", _run),
    "peep": ("personal profiles against the controls, and the disease pool", _peep),
    "funnel": ("pathways that change over time within each subject", _funnel),
    "lmms": ("spline curves, clusters and tests for each feature", _lmms),
    "tcgsa": ("gene sets whose trend changes, or differs between groups", _tcgsa),
}


def parse(words: list[str]) -> Namespace:
    parser = ArgumentParser(
        prog="persgp",
        description="Personalised pathway analysis of longitudinal case-control omics.",
        epilog="Without a command, persgp [FILE.persgp] [--port N] [--no-browser] opens the dashboard.",
    )
    parser.add_argument("--version", action="version", version=f"persgp {VERSION}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, (summary, add_arguments) in COMMANDS.items():
        add_arguments(commands.add_parser(name, help=summary, description=summary))
    if words[0] not in COMMANDS:
        return parser.parse_args(words)
    # Intermixed, so that options may stand between the files.
    return commands.choices[words[0]].parse_intermixed_args(words[1:], Namespace(command=words[0]))

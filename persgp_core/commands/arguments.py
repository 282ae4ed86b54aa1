"""The command line's grammar, derived from the declared settings. It imports nothing heavy."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import Any

from persgp_core.methods.catalogue import OTHER_METHODS
from persgp_core.reading.choices import PAIRING, Choices
from persgp_core.runtime.declarations import Declaration, Declared, declarations
from persgp_core.runtime.installation import VERSION
from persgp_core.settings import SHARED_BY_ALL_METHODS, Priors, Settings, Window


def typed(options: Namespace, record: type[Declared]) -> dict[str, Any]:
    """The record's settings that were typed, and no others."""
    values: dict[str, Any] = {}
    for name, declared in declarations(record).items():
        if (value := getattr(options, _destination(record, name), None)) is None:
            continue
        if declared.until:
            values[name], values[declared.until] = value
        elif isinstance(declared.default, dict):
            values[name] = dict(value)
        else:
            values[name] = tuple(item for item in value if item != "") if declared.many else value
    return values


def typed_windows(options: Namespace) -> tuple[Window, ...]:
    return (
        *(Window(*span) for span in getattr(options, "window", ())),
        *(Window.before_event(length) for length in getattr(options, "before_event", ())),
        *(Window(start, end, from_event=True) for start, end in getattr(options, "around_event", ())),
    )


def _destination(record: type[Declared], name: str) -> str:
    return f"{record.__name__}.{name}"


def _span(text: str, kind: type = float, end_optional: bool = False) -> tuple[Any, Any]:
    if end_optional and ":" not in text:
        return kind(text), None
    start, end = text.split(":")
    return kind(start), kind(end)


def _explained(parse: Callable[[str], Any], form: str) -> Callable[[str], Any]:
    def parsed(text: str) -> Any:
        try:
            return parse(text)
        except ValueError:
            raise ArgumentTypeError(f"{text!r} is not of the form {form}") from None

    return parsed


def _add_declared(group: Any, record: type[Declared], names: Collection[str] | None = None) -> None:
    for name, declared in declarations(record).items():
        if declared.flag and (names is None or name in names):
            options = _options_of(declared, declarations(record).get(declared.until or ""))
            group.add_argument(f"--{declared.flag}", dest=_destination(record, name), default=SUPPRESS, **options)


def _options_of(declared: Declaration, end: Declaration | None) -> dict[str, Any]:
    text = f"{declared.label}. {declared.help}".strip().replace("%", "%%")
    if declared.many:
        text += " Repeatable."
    if declared.default != {}:
        until = f":{end.default}" if end and end.default else ""
        text += f" Default: {declared.shown(declared.default)}{until}."
    if declared.kind is bool:
        return {"action": BooleanOptionalAction, "help": text}
    if declared.choices:
        return {"type": declared.kind, "choices": declared.choices, "help": text}
    metavar, parse = declared.metavar or ("N" if declared.kind is int else "X"), declared.parse
    if end:
        parse = partial(_span, kind=declared.kind, end_optional=end.optional)
    kind = declared.kind if parse is None else _explained(parse, metavar)
    return {"type": kind, "metavar": metavar, "help": text, "action": "append" if declared.many else "store"}


def _dashboard(parser: ArgumentParser) -> None:
    parser.add_argument("project", nargs="?", metavar="FILE.persgp", help="A project to open.")
    parser.add_argument("--port", type=int, metavar="N", help="Default: 8501, or the next that is free.")
    parser.add_argument("--no-browser", action="store_true", help="Do not open a browser.")


def _results(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="The folder for the results.")
    parser.add_argument("--no-cache", action="store_true", help="Neither read nor write the cache.")


def _score(parser: ArgumentParser) -> None:
    parser.add_argument("project", metavar="FILE.persgp", help="The study whose controls give the healthy range.")
    parser.add_argument("expression", metavar="EXPRESSION", help="The new samples, on the study's platform and scale.")
    parser.add_argument("samples", metavar="SAMPLES", help="Their sheet. It needs no group.")
    _results(parser)


def _study(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("expression", metavar="EXPRESSION", help="The matrix, a folder of count files, or a .persgp project.")
    add("samples", nargs="?", metavar="SAMPLES", help="The sample sheet.")
    _results(parser)
    group = parser.add_argument_group("input")
    add = group.add_argument
    tip = "Also hallmark, reactome, go_bp or blood_modules. Repeatable. Default: the first two."
    add("--gene-sets", action="append", default=[], metavar="FILE", help=tip)
    add("--name", help="What reports call the study.")
    add("--annotation", metavar="FILE", help="Maps features to genes.")
    for option, file in (("sheet", "matrix"), ("samples-sheet", "sample sheet"), ("annotation-sheet", "annotation")):
        add(f"--{option}", metavar="NAME", help=f"The Excel sheet that holds the {file}.")
    _add_declared(group, Choices, declarations(Choices).keys() - set(PAIRING))


def _run(parser: ArgumentParser) -> None:
    _study(parser)
    parser.add_argument("--report", action="store_true", help="Also write report.html, slides.pptx and results.xlsx.")
    _add_declared(parser.add_argument_group("pairing"), Choices, PAIRING)
    group = parser.add_argument_group("analysis")
    add, span = partial(group.add_argument, action="append", default=[]), _explained(_span, "START:END")
    add("--window", type=span, metavar="START:END", help="Repeatable. Write --window=-12:0 for a negative start.")
    add("--before-event", type=float, metavar="LENGTH", help="A window that ends at each pair's event.")
    add("--around-event", type=span, metavar="START:END", help="A window whose times count from the event.")
    _add_declared(group, Settings)
    _add_declared(parser.add_argument_group("model"), Priors)
    check = parser.add_argument_group("checks").add_argument
    check("--robustness", action="store_true", help="Also leave out visits and pairs, add noise, vary the threshold.")
    check("--scan", type=int, nargs="?", const=20, metavar="N", help="Also slide N windows along time. Default: 20.")
    check("--scan-width", type=float, metavar="LENGTH", help="Default: a ninth of the span.")
    check("--scan-to-event", action="store_true", help="Slide them towards the event.")
    check("--replicate", metavar="FILE", help="Ask whether the hits pass in another study's pathway table.")


def _method(key: str, parser: ArgumentParser) -> None:
    _study(parser)
    group = parser.add_argument_group("method")
    _add_declared(group, type(Settings().part(key)))
    _add_declared(group, Settings, SHARED_BY_ALL_METHODS)


# Command -> the module under `commands` that runs it, its summary, and its arguments.
COMMANDS: dict[str, tuple[str, str, Callable[[ArgumentParser], None]]] = {
    "dashboard": ("dashboard", "Open the dashboard on 127.0.0.1 (the default).", _dashboard),
    "run": ("run", "The personalised pathway analysis, without a browser.", _run),
    "score": ("score", "Place new subjects against a project's controls.", _score),
    **{key: ("method", method.question, partial(_method, key)) for key, method in OTHER_METHODS.items()},
}


def parse(words: list[str]) -> Namespace:
    parser = ArgumentParser(
        prog="persgp",
        description="Personalised pathway analysis of longitudinal case-control omics.",
        epilog="Without a command, persgp [FILE.persgp] [--port N] [--no-browser] opens the dashboard.",
    )
    parser.add_argument("--version", action="version", version=f"persgp {VERSION}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, (module, summary, add_arguments) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(module=module)
        add_arguments(command)
    if words[0] not in COMMANDS:
        return parser.parse_args(words)
    # Intermixed, so that options may stand between the files.
    return commands.choices[words[0]].parse_intermixed_args(words[1:], Namespace(command=words[0]))

"""A setting is declared once. Its check, flag, widget and description all derive from that. Nothing here is heavy."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from persgp_core.errors import InputError, listing


@dataclass(frozen=True)
class Declaration:
    label: str
    help: str = ""
    flag: str | None = None  # by default the name; '' for none
    metavar: str | None = None
    low: float = -math.inf
    high: float = math.inf
    above: float = -math.inf  # a bound that is itself not allowed
    step: float | None = None
    slider: tuple[float, float] | None = None
    automatic: str = "automatic"  # what None, or an empty tuple, stands for
    titles: Mapping[Any, str] = field(default_factory=dict)  # of the choices, where they are not their own names
    until: str | None = None  # the setting that takes END, where the flag takes START:END
    parse: Callable[[str], Any] | None = None  # one word of the command line, where the type does not say how
    write: Callable[[Any], str] | None = None  # the reverse
    # From the field:
    name: str = ""
    default: Any = None
    kind: type = str
    choices: tuple[Any, ...] = ()
    optional: bool = False
    many: bool = False

    def shown(self, value: object) -> str:
        if value is None or value == ():
            return self.automatic
        if isinstance(value, tuple):
            return listing(value)
        if isinstance(value, bool):
            return "on" if value else "off"
        return f"{value:g}" if isinstance(value, float) else str(value)

    def check(self, value: Any) -> None:
        if self.many or (value is None and self.optional):
            return
        if self.choices and value not in self.choices:
            raise InputError(f"{self.label} cannot be {value!r}. Choose among {listing(self.choices, 10)}.")
        if self.kind in (int, float) and not (self.low <= value <= self.high and self.above < value < math.inf):
            bounds = {"above": self.above, "at least": self.low, "at most": self.high}
            rules = [f"{word} {bound:,.10g}" for word, bound in bounds.items() if math.isfinite(bound)]
            raise InputError(f"{self.label} must be {' and '.join(rules) or 'a number'}, and {value:g} is not.")


def setting(default: Any, label: str, help: str = "", **more: Any) -> Any:
    """A field of a `Declared` dataclass. `more` are the fields of `Declaration`."""
    metadata = {Declaration: Declaration(label, help, **more)}
    if default == {}:
        return field(default_factory=dict, metadata=metadata)
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Declared:
    """A record of settings, which checks them."""

    def __post_init__(self) -> None:
        for name, declared in declarations(type(self)).items():
            value = getattr(self, name)
            declared.check(value)
            # 4 and 4.0, or a list and a tuple, are one setting.
            if value is not None and declared.kind is float and not declared.many:
                object.__setattr__(self, name, float(value))
            elif isinstance(value, list):
                object.__setattr__(self, name, tuple(value))

    def described(self) -> dict[str, str]:
        """Each setting's value in words, by its label."""
        return {one.label: one.shown(getattr(self, name)) for name, one in declarations(type(self)).items()}

    def changed(self) -> list[str]:
        """Those that are not at their default, as 'label value'."""
        usual = type(self)().described()
        return [f"{label} {value}" for label, value in self.described().items() if value != usual[label]]

    def as_options(self, always: tuple[str, ...] = ()) -> list[str]:
        """The words of a command line that give these settings."""
        words = []
        for name, declared in declarations(type(self)).items():
            value = getattr(self, name)
            if declared.flag and (value != declared.default or name in always):
                words += _options(declared, value)
        return words


def declarations(record: type[Declared]) -> dict[str, Declaration]:
    """By the field's name."""
    if record not in _declarations:
        _declarations[record] = _declared_in(record)
    return _declarations[record]


_declarations: dict[type[Declared], dict[str, Declaration]] = {}


def _declared_in(record: type[Declared]) -> dict[str, Declaration]:
    hints, found = get_type_hints(record), {}
    for own in fields(record):
        if (declared := own.metadata.get(Declaration)) is not None:
            flag = own.name.replace("_", "-") if declared.flag is None else declared.flag
            default = own.default_factory() if callable(own.default_factory) else own.default
            found[own.name] = replace(declared, name=own.name, flag=flag, default=default, **_of_type(hints[own.name]))
    return found


def _of_type(hint: Any) -> dict[str, Any]:
    optional = type(None) in get_args(hint) or None in get_args(hint)
    if get_origin(hint) in (Union, type(int | None)):
        hint = get_args(hint)[0]
    if get_origin(hint) is Literal:
        choices = tuple(choice for choice in get_args(hint) if choice is not None)
        return {"kind": type(choices[0]), "choices": choices, "optional": optional}
    if get_origin(hint) is not None:
        return {"kind": get_args(hint)[0], "many": True, "optional": optional}
    return {"kind": hint, "optional": optional}


def _options(declared: Declaration, value: Any) -> list[str]:
    if isinstance(value, bool):
        return [f"--{declared.flag}" if value else f"--no-{declared.flag}"]
    items = list(value.items()) if isinstance(value, Mapping) else (value or [""]) if declared.many else [value]
    words = []
    for item in items:
        text = declared.write(item) if declared.write else f"{item:.15g}" if isinstance(item, float) else str(item)
        words += [f"--{declared.flag}={text}"] if text.startswith("-") else [f"--{declared.flag}", text]
    return words

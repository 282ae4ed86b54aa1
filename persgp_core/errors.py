"""The one error that users are meant to see, and the wording of lists in messages."""

import re
from collections.abc import Iterable
from typing import SupportsInt

CONTROL_CHARACTERS = "[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]"
_LONGEST_NAME = 250  # room for any bundled pathway, but not for a file that was read as one cell


class InputError(ValueError):
    """The files or settings cannot be analysed. The message gives the cause and the remedy."""


def listing(names: Iterable[object], most: int = 6) -> str:
    """'a, b, c and 4 more'."""
    texts = [str(name) for name in names]
    shown = ", ".join(text if len(text) <= _LONGEST_NAME else f"{text[:_LONGEST_NAME]}…" for text in texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most:,} more"


def counted(number: SupportsInt, noun: str, plural: str | None = None) -> str:
    """'1 gene', '1,200 genes'."""
    return f"{int(number):,} {noun if number == 1 else plural or noun + 's'}"


def printable(text: str) -> str:
    """Control characters would steer a terminal, and make the chart renderer abort."""
    return re.sub(CONTROL_CHARACTERS, " ", text)

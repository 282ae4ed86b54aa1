"""The `persgp` command. Heavy imports wait until the arguments are understood."""

import io
import sys
from collections.abc import Sequence
from importlib import import_module

from persgp_core.commands.arguments import COMMANDS, parse
from persgp_core.errors import InputError, printable


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    if not words or words[0] not in (*COMMANDS, "-h", "--help", "--version"):
        words.insert(0, "dashboard")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a name that the terminal cannot show must not end the run
    options = parse(words)
    try:
        import_module(f"persgp_core.commands.{options.module}").main(options)
    except InputError as error:
        print(printable(f"persgp: {error}"), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0

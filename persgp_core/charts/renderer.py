"""Charts -> images, in another process: the JavaScript engine can abort, and that must cost one export only."""

import json
import subprocess
import sys
from base64 import b64decode, b64encode
from typing import Any

Call = tuple[str, list[Any], dict[str, Any]]  # a function of vl_convert, and its arguments


def rendered(calls: list[Call]) -> list[bytes]:
    from persgp_core.errors import InputError

    # -P, or this folder's modules would hide others of their names.
    done = subprocess.run([sys.executable, "-P", __file__], input=json.dumps(calls).encode(), capture_output=True)
    if done.returncode:
        raise InputError(
            "A chart could not be turned into an image. The renderer reserves much address space, so if memory is "
            "limited (ulimit -v), lift the limit."
        )
    return [b64decode(line) for line in done.stdout.splitlines()]


def _serve() -> None:
    import vl_convert

    for name, arguments, options in json.load(sys.stdin.buffer):
        result = getattr(vl_convert, name)(*arguments, **options)
        print(b64encode(result.encode() if isinstance(result, str) else result).decode())


if __name__ == "__main__":
    _serve()

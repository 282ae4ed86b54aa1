"""The HTML templates beside this file. Users' text is escaped."""

from pathlib import Path
from typing import Any

from persgp_core.pathways.names import readable


def template(name: str) -> Any:
    import jinja2

    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    environment.filters["readable"] = readable
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template(name)

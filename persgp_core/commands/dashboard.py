"""`persgp`: the dashboard."""

import os
import runpy
import sys
from argparse import Namespace
from pathlib import Path

from persgp_core.errors import InputError
from persgp_core.runtime.installation import ROOT

PROJECT_TO_OPEN = "PERSGP_OPEN"  # the first new tab takes it out of the environment


def main(options: Namespace) -> None:
    if options.project is not None:
        from persgp_core.sharing.project_files import open_project

        if not Path(options.project).exists():
            raise InputError(f"{options.project} is neither a command nor a project file. See persgp --help.")
        open_project(options.project)  # so that a damaged file is reported here
        os.environ[PROJECT_TO_OPEN] = options.project
    # Flags outrank the user's Streamlit settings and environment, which could otherwise open the server up.
    flags = ["--server.address=127.0.0.1", "--browser.gatherUsageStats=false", "--server.showEmailPrompt=false"]
    if options.no_browser:
        flags.append("--server.headless=true")
    if options.port is not None:
        flags.append(f"--server.port={options.port}")
    sys.argv = ["streamlit", "run", str(ROOT / "app.py"), *flags]
    runpy.run_module("streamlit", run_name="__main__")

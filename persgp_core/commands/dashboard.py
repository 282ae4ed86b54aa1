"""`persgp`: the dashboard."""

import runpy
import sys
from argparse import Namespace

from persgp_core.installation import ROOT


def main(options: Namespace) -> None:
    # Flags outrank the user's Streamlit settings and environment, which could otherwise open the server up.
    flags = ["--server.address=127.0.0.1", "--browser.gatherUsageStats=false", "--server.showEmailPrompt=false"]
    flags += ["--server.headless=true"] * options.no_browser
    flags += [f"--server.port={options.port}"] * (options.port is not None)
    sys.argv = ["streamlit", "run", str(ROOT / "app.py"), *flags]
    runpy.run_module("streamlit", run_name="__main__")

"""Running R's packages as independent references."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
import pytest


def run_r(package, script, **tables):
    """Each table is an R variable of that name; the script's `result` comes back as a data frame."""
    if (
        not shutil.which("Rscript")
        or subprocess.run(["Rscript", "-e", f"library({package})"], capture_output=True).returncode
    ):
        pytest.skip(f"needs R with {package}")
    with tempfile.TemporaryDirectory() as folder:
        lines = [f"suppressMessages(library({package}))"]
        for name, table in tables.items():
            table.to_csv(Path(folder, f"{name}.csv"))
            lines.append(f"{name} <- read.csv('{name}.csv', row.names = 1, check.names = FALSE)")
        Path(folder, "script.R").write_text("\n".join([*lines, script, "write.csv(result, 'result.csv')"]))
        finished = subprocess.run(["Rscript", "script.R"], cwd=folder, capture_output=True, text=True)
        assert finished.returncode == 0, finished.stderr
        return pd.read_csv(Path(folder, "result.csv"), index_col=0)

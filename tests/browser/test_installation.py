import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.browser.driver import ROOT, Server, Tab
from tests.commands.test_cli import command


def listening_addresses(port):
    if not Path("/proc/net/tcp").exists():
        pytest.skip("reads Linux's socket table")
    rows = [line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()]
    return {row[1].split(":")[0] for row in rows if row[1].endswith(f":{port:04X}") and row[3] == "0A"}


def test_streamlit_run_is_local_from_any_folder(browser, tmp_path):
    launch = (sys.executable, "-m", "streamlit", "run", ROOT / "app.py", "--server.headless=true", "--server.port")
    with Server(tmp_path, launch, cwd=tmp_path) as server:
        assert listening_addresses(server.port) == {"0100007F"}
        tab = Tab(browser, server).visit().shows("Try a sample")
        assert all(url.startswith((server.url, "blob:")) for url in tab.requests)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installation_works_outside_the_checkout(browser, files, tmp_path, monkeypatch, source):
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, ROOT], check=True, capture_output=True)
    elif not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    package = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}"
    site = tmp_path / "site"
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, package], check=True)
    monkeypatch.setitem(os.environ, "PYTHONPATH", str(site))
    where = "from persgp_core.runtime.installation import ROOT; print(ROOT)"
    assert str(site) in subprocess.check_output([sys.executable, "-c", where], cwd=tmp_path, text=True)

    subprocess.run([site / "bin" / "persgp", *command(files, "out")], cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "out" / "pathways.csv").exists()
    with Server(tmp_path, (site / "bin" / "persgp", "--no-browser", "--port"), cwd=tmp_path) as server:
        assert listening_addresses(server.port) == {"0100007F"}
        tab = Tab(browser, server).open_sample().shows("Interferon alpha response")
        assert tab.page.evaluate("getComputedStyle(document.documentElement).fontSize") == "15px"

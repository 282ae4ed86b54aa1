import re

import pytest

from persgp_core.methods.catalogue import MAIN_METHODS
from tests.inputs import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_python_example_runs(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL)[1], {})
    assert capsys.readouterr().out.strip() == "HALLMARK_INTERFERON_ALPHA_RESPONSE"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)[^)]*\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_method_guide_says_what_the_catalogue_does():
    guide = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", (ROOT / "docs" / "which-method.md").read_text())
    for method in MAIN_METHODS:
        assert f"| {method.question} | {method.title} | {method.needs[:-1]} | {method.limit[:-1]} |" in guide

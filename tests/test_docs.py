"""The `python` examples in the docs run, in a project that has trained the sample."""

import re

import pytest
from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = {
    page.name: re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    for page in PAGES
}


@pytest.mark.parametrize("page", [page for page, blocks in EXAMPLES.items() if blocks])
def test_the_examples_run(page, project, monkeypatch, capsys):
    monkeypatch.chdir(project[0])
    exec("\n".join(EXAMPLES[page]), {})
    assert "LOC" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = (page.parent / path if path else page).read_text("utf-8", "replace")
        titles = re.findall(r"(?m)^#+ (.*)", target)
        anchors = [re.sub(r"[^\w -]", "", title).replace(" ", "-").lower() for title in titles]
        assert not anchor or anchor in anchors

"""The `python` examples in the docs run, in a project that has trained the sample."""

import re

import pytest
from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Each example, with what the page says that it prints.
EXAMPLE = re.compile(r"```python\n(.*?)```\n(?:\s*```text\n(.*?)```)?", re.DOTALL)
EXAMPLES = {page.name: EXAMPLE.findall(page.read_text("utf-8")) for page in PAGES}


def without_numbers(text):
    """The sample's model differs a little from one machine to the next."""
    return re.sub(r"\d[\d.]*", "0", text).split()


@pytest.mark.parametrize("page", [page for page, blocks in EXAMPLES.items() if blocks])
def test_the_examples_print_what_the_page_says(page, project, monkeypatch, capsys):
    monkeypatch.chdir(project[0])
    names = {}
    for code, printed in EXAMPLES[page]:
        exec(code, names)
        assert without_numbers(capsys.readouterr().out) == without_numbers(printed), code


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = (page.parent / path if path else page).read_text("utf-8", "replace")
        titles = re.findall(r"(?m)^#+ (.*)", target)
        anchors = [re.sub(r"[^\w -]", "", title).replace(" ", "-").lower() for title in titles]
        assert not anchor or anchor in anchors

"""The `python` examples in the docs run, in a project that has trained the sample."""

import csv
import re
from pathlib import Path

import pytest
from helpers import ROOT
from typer.testing import CliRunner

from spacy_zh_attn_ner.__main__ import app
from spacy_zh_attn_ner.files.table_output import write_xlsx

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


def test_the_analysts_page_leads_to_the_table_that_it_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/summarizing.md").read_text("utf-8")
    posts, brands, (headings, *expected), _ = (
        [line[2:-2].split(" | ") for line in table.splitlines() if "---" not in line]
        for table in re.findall(r"(?m)(?:^\|.*\n)+", page)
    )
    write_xlsx(posts, Path("posts.xlsx"))
    write_xlsx(brands, Path("brands.xlsx"))
    for command in re.findall(r"(?m)^python -m spacy_zh_attn_ner (.*)", page):
        assert CliRunner().invoke(app, command.split(), catch_exceptions=False).exit_code == 0
    rows = csv.DictReader(Path("brands.csv").read_text("utf-8-sig").splitlines())
    assert [[row[name] for name in headings] for row in rows] == expected
    chart = Path("brands.html").read_text("utf-8")
    assert '<mark class="negative">青禾</mark>的服务太差了。' in chart
    assert "2026-03-03" in chart

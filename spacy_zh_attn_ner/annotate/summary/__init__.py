"""Sums annotated rows up by entity: who is talked about, and how."""

from collections.abc import Collection
from pathlib import Path

from spacy_zh_attn_ner.annotate.summary.page import render
from spacy_zh_attn_ner.annotate.summary.posts import PostReader
from spacy_zh_attn_ner.annotate.summary.table import to_table
from spacy_zh_attn_ner.annotate.summary.tally import tally
from spacy_zh_attn_ner.files.output import atomic_write, check_output
from spacy_zh_attn_ner.files.table_output import TABLE_WRITERS
from spacy_zh_attn_ner.util.errors import OutputError

FORMATS = "html", *TABLE_WRITERS


def summarize(source: Path, target: Path, by: str | None, labels: Collection[str]) -> str:
    """Writes the summary, and returns a line that says what it holds."""
    if (format := target.suffix.lower().removeprefix(".")) not in FORMATS:
        raise OutputError(f"{target} must end in {', '.join(f'.{each}' for each in FORMATS)}.")
    check_output(target, [source])
    reader = PostReader(source, by, labels)
    entities = tally(reader.posts())
    with atomic_write(target) as draft:
        if format == "html":
            page = render(source.name, entities, reader.n_rows, by)
            draft.write_bytes(page.encode(errors="replace"))
        else:
            TABLE_WRITERS[format](to_table(entities, by), draft)
    return f"Wrote {target}. Texts: {reader.n_rows:,}. Entities: {len(entities):,}."

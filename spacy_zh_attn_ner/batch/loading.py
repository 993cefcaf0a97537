"""A pipeline as a job wants it: with its threshold and the user's dictionary."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, cast

import spacy
from spacy.language import Language
from spacy.pipeline import EntityRuler

from spacy_zh_attn_ner.component import Recognizer
from spacy_zh_attn_ner.corpus.json_rows import UnusableRow, parse_object
from spacy_zh_attn_ner.corpus.report import CorpusError, Report, excerpt
from spacy_zh_attn_ner.corpus.source import Source
from spacy_zh_attn_ner.errors import SetupError, require_range

_SEPARATOR = re.compile(r"\s*[\t,，]\s*")


class Recipe(NamedTuple):
    model: str
    threshold: float | None = None
    dictionary: Path | None = None

    def load(self) -> Language:
        patterns = list(read_dictionary(self.dictionary)) if self.dictionary else []
        try:
            nlp = spacy.load(self.model)
            require_range(0, 1, threshold=self.threshold or 0)
        except (OSError, ValueError) as error:
            raise SetupError(f"Cannot load '{self.model}': {error}") from None
        recognizers = [pipe for _, pipe in nlp.pipeline if isinstance(pipe, Recognizer)]
        if not recognizers:
            raise SetupError(f"'{self.model}' has no zh_attn_ner component.")
        for pipe in recognizers if self.threshold is not None else ():
            pipe.threshold = self.threshold or 0.0
        if patterns:
            config = {"phrase_matcher_attr": "LOWER"}
            ruler = nlp.add_pipe("entity_ruler", "dictionary", first=True, config=config)
            cast(EntityRuler, ruler).add_patterns(patterns)
        return nlp

    def fingerprint(self, nlp: Language) -> bytes:
        """Changes when the answers may."""
        files = [*sorted(nlp.path.rglob("*") if nlp.path else ()), *filter(None, [self.dictionary])]
        digests = []
        for path in filter(Path.is_file, files):
            with path.open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").digest())
        return b"".join(digests) + repr(self.threshold).encode()


def read_dictionary(path: Path) -> Iterator[dict[str, Any]]:
    """A name, a label and perhaps an id on each line, or the ruler's own JSON patterns."""
    for place, line in Source(path).lines(Report()):
        if not line.strip():
            continue
        try:
            pattern = parse_object(line)
        except UnusableRow:
            cells = line.strip().split("\t") if "\t" in line else _SEPARATOR.split(line.strip())
            pattern = dict(zip(("pattern", "label", "id"), map(str.strip, cells), strict=False))
        if not (pattern.get("pattern") and pattern.get("label")):
            raise CorpusError(f"{place}: {excerpt(line)} is not a name, a tab and a label.")
        yield pattern

"""A user's list of names: found by an `EntityRuler`, or read for a model to learn from."""

import csv
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

from spacy.language import Language
from spacy.pipeline import EntityRuler
from spacy.tokens import Doc

from spacy_zh_attn_ner.corpus.json_rows import UnusableRow, parse_object
from spacy_zh_attn_ner.corpus.report import CorpusError, Report, excerpt
from spacy_zh_attn_ner.corpus.words import is_one_latin_word
from spacy_zh_attn_ner.files.source import Source
from spacy_zh_attn_ner.util.errors import SetupError, is_off

Pattern = dict[str, Any]

_FACTORY = "zh_attn_ner_dictionary"
_FULL_WIDTH = {code: code + 0xFEE0 for code in range(ord("!"), ord("~") + 1)}


class WholeWordRuler(EntityRuler):
    """Tokens are characters, so the stock ruler would find the AI in Taiwan."""

    def match(self, doc: Doc) -> list[tuple[int, int, int]]:
        def cuts(i: int) -> bool:
            return 0 < i < len(doc) and is_one_latin_word(doc[i - 1].text_with_ws, doc[i].text)

        return [found for found in super().match(doc) if not (cuts(found[1]) or cuts(found[2]))]


@Language.factory(_FACTORY)
def make_ruler(nlp: Language, name: str) -> WholeWordRuler:
    return WholeWordRuler(nlp, name, phrase_matcher_attr="LOWER")


def add_dictionary(nlp: Language, patterns: list[Pattern]) -> None:
    ruler = cast(WholeWordRuler, nlp.add_pipe(_FACTORY, first=True))
    ruler.add_patterns([variant for pattern in patterns for variant in _in_both_widths(pattern)])


def _in_both_widths(pattern: Pattern) -> list[Pattern]:
    if not isinstance(name := pattern["pattern"], str):
        return [pattern]
    narrow = unicodedata.normalize("NFKC", name)
    return [pattern | {"pattern": each} for each in {name, narrow, narrow.translate(_FULL_WIDTH)}]


def read_dictionary(path: Path) -> Iterator[Pattern]:
    """A name, a label and perhaps an id on each line, or the ruler's own JSON patterns."""
    for place, line in Source(path).lines(Report()):
        if not line.strip():
            continue
        if isinstance(pattern := parse_object(line), UnusableRow):
            pattern = dict(
                zip(("pattern", "label", "id", "more"), _cells(line.strip()), strict=False)
            )
        # "Apple, Inc.,ORG" must not pass for the label "Inc.".
        is_misread = "more" in pattern or str(pattern.get("label")).endswith(".")
        if is_misread or not (pattern.get("pattern") and pattern.get("label")):
            raise CorpusError(f"{place}: {excerpt(line)} is not a name, a tab and a label.")
        yield pattern


def read_gazetteer(path: str | None) -> list[tuple[str, str]] | None:
    """For `[initialize.components.zh_attn_ner.gazetteer]`: the same file, as hints in training."""
    if path is None or is_off(path):
        return None
    try:
        patterns = list(read_dictionary(Path(path)))
    except (CorpusError, OSError) as error:
        raise SetupError(f"Cannot read the gazetteer: {error}") from None
    if wrong := [each["pattern"] for each in patterns if not isinstance(each["pattern"], str)]:
        raise SetupError(f"{path}: a gazetteer takes names, and no token pattern like {wrong[0]}.")
    return [(each["pattern"], str(each["label"])) for each in patterns]


def _cells(line: str) -> list[str]:
    delimiter = next((mark for mark in "\t,，" if mark in line), "\t")
    cells = line.split("\t") if delimiter == "\t" else next(csv.reader([line], delimiter=delimiter))
    return [cell.strip() for cell in cells]

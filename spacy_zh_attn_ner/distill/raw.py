"""The raw texts that the teacher is to label."""

from collections.abc import Iterable
from typing import NamedTuple

from spacy_zh_attn_ner.annotate.inputs import Input
from spacy_zh_attn_ner.annotate.validation import RowValidator
from spacy_zh_attn_ner.distill.exclusion import HeldOutTexts
from spacy_zh_attn_ner.files.source import Encodings
from spacy_zh_attn_ner.util.errors import InputError

# spaCy holds a training corpus in memory.
MAX_CHARACTERS = 20_000_000
MAX_LENGTH = 100_000


class RawTexts(NamedTuple):
    texts: list[str]
    summary: str


def read_raw(source: Input, labelled: Iterable[str], held: HeldOutTexts) -> RawTexts:
    """Each text once, without those that are `labelled` already or `held` for dev and test."""
    source.check()
    validator, encodings = RowValidator(source.path, source.fields), Encodings()
    seen, texts, size = {text.strip() for text in labelled}, [], 0
    for row in source.usable_rows(validator, encodings, MAX_LENGTH):
        if (size := size + len(text := source.fields.text_of(row).strip())) > MAX_CHARACTERS:
            raise InputError(
                f"{source.path} has over {MAX_CHARACTERS:,} characters. Take a sample."
            )
        if text and text not in seen:
            seen.add(text)
            texts.append(text)
    kept = [text for text in texts if text not in held]
    summary = (
        f"Raw texts: {len(kept):,}, of {sum(map(len, kept)):,} characters. Left out: "
        f"{len(texts) - len(kept):,} that overlap dev or test, "
        f"{validator.good - len(texts):,} that are blank, repeated or in train, "
        f"{validator.bad:,} bad."
    )
    if not kept:
        raise InputError(f"{source.path} holds no text to learn from. {summary}")
    return RawTexts(kept, "\n".join([*encodings.summary(), summary]))

"""Offsets that count from 1, or that count tokens beside a text."""

import pytest
from converting import from_rows, row
from samples import ROWS, SPANS, TEXT, WORDS

from spacy_zh_attn_ner.corpus import CorpusError


@pytest.mark.parametrize("ends", ["auto", "exclusive"])
@pytest.mark.parametrize("shift", [0, 1], ids=["inclusive", "exclusive"])
def test_offsets_that_count_from_one_are_refused(shift, ends):
    spans = [(start + 1, end + shift, label) for start, end, label in SPANS]
    with pytest.raises(CorpusError, match=r"in\.txt:1: .* count from 1, .* would be '沈若岚'"):
        from_rows(row(TEXT, *spans), ends=ends)


def test_one_name_that_starts_inside_a_word_is_listed():
    assert "may count from 1" in from_rows(row(TEXT, (1, 4, "PER"))).report.problems()


def test_a_span_at_zero_or_the_spans_texts_show_that_offsets_count_from_zero():
    given, suffixed = (1, 3, "PER"), (5, 7, "LOC")
    assert len(from_rows(row(TEXT, given, suffixed), row(TEXT, SPANS[0])).entities) == 3
    assert len(from_rows(row(TEXT, (*given, "若岚"), (*suffixed, "溪县"))).entities) == 2


@pytest.mark.parametrize("copies", [1, 60])
@pytest.mark.parametrize("shape", ["word offsets", "inclusive word offsets"])
def test_token_offsets_beside_a_text_are_refused(shape, copies):
    with pytest.raises(CorpusError, match=r"in\.txt:1: the offsets seem to count the row's tokens"):
        from_rows(*[ROWS[shape][0] | {"text": TEXT}] * copies)


@pytest.mark.parametrize("spans", [SPANS, SPANS[:2]])
@pytest.mark.parametrize("tokens", [WORDS, list(TEXT), ["茶社"]])
def test_character_offsets_beside_tokens_are_read(tokens, spans):
    assert from_rows(row(TEXT, *spans) | {"tokens": tokens}, strict=True).offsets == [spans]

import json

import pytest
from spacy.tokens import DocBin
from spacy.vocab import Vocab

from spacy_zh_attn_ner.corpus import convert
from spacy_zh_attn_ner.corpus.record import Annotation, Record
from spacy_zh_attn_ner.corpus.unwrapping import unwrap
from spacy_zh_attn_ner.doc.extensions import get_value
from spacy_zh_attn_ner.doc.gold import as_entity, entities_of
from spacy_zh_attn_ner.doc.nesting import MAX_DEPTH

TEXT = "在 北京大学图书馆看书"
SPANS = [(2, 9, "FAC"), (2, 6, "ORG"), (2, 4, "LOC")]


@pytest.fixture
def converted(tmp_path):
    def converted(*rows, **options):
        source, target = tmp_path / "in.jsonl", tmp_path / "out.spacy"
        source.write_text("\n".join(map(json.dumps, rows)))
        report = convert(source, target, "jsonl", ends="exclusive", **options)
        return list(DocBin().from_disk(target).get_docs(Vocab())), report

    return converted


def group(doc):
    return list(map(as_entity, doc.spans["sc"]))


def test_every_entity_is_in_the_group_and_the_outermost_are_ents(converted):
    inner = {"start": 2, "end": 6, "label": "ORG", "sentiment": "positive"}
    (doc, plain, unlabelled), report = converted(
        {"text": TEXT, "spans": [SPANS[2], inner, SPANS[0]]},
        {"text": "杭州", "spans": [[0, 2, "LOC"]]},
        {"text": "还没标注"},
        strict=True,
    )
    assert (entities_of(doc), group(doc)) == (SPANS[:1], SPANS)
    assert [span.text for span in doc.spans["sc"]] == ["北京大学图书馆", "北京大学", "北京"]
    assert [get_value("sentiment", span) for span in doc.spans["sc"]] == [None, "positive", None]
    assert group(plain) == [(0, 2, "LOC")]
    assert "sc" not in unlabelled.spans
    assert "Entities inside another: 2" in str(report)


def test_a_flat_corpus_has_no_group(converted):
    (doc,), report = converted({"text": TEXT, "spans": SPANS}, flat=True)
    assert (entities_of(doc), dict(doc.spans)) == (SPANS[:1], {})
    assert report.dropped.counts == {"overlapping span": 2}


@pytest.mark.parametrize("other", [(3, 7, "X"), (2, 6, "X"), (8, 11, "X")])
def test_a_span_that_crosses_or_repeats_another_is_dropped(converted, other):
    (doc,), report = converted({"text": TEXT, "spans": [*SPANS, other]})
    assert group(doc) == SPANS
    assert report.dropped.counts == {"overlapping span": 1}


def test_depth_is_limited(converted):
    (doc,), report = converted({"text": "字" * 20, "spans": [[0, n, "X"] for n in range(1, 21)]})
    assert len(group(doc)) == MAX_DEPTH
    assert len(report.dropped) == 20 - MAX_DEPTH


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_full_lines_are_joined(newline):
    text = newline.join(["他们一起去了北", "京，又一起去了", "上海。", "诗", "完"])
    start, end = text.index("北"), text.index("，")
    record = unwrap(Record(None, text, [Annotation(None, start, end, "LOC")]))
    assert record.text == newline.join(["他们一起去了北京，又一起去了上海。", "诗", "完"])
    assert [record.text[m.start : m.end] for m in record.mentions] == ["北京"]

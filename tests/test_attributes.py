import json

from helpers import confidences, python
from spacy.tokens import Doc, DocBin, Span

TEXT = "王建军昨天去了南京。"


def test_confidence_survives_docbin_json_and_joining(nlp):
    doc = nlp(TEXT)
    expected = confidences(doc)
    assert [type(value) for value in expected] == [float, float]
    stored = DocBin(docs=[doc], store_user_data=True).to_bytes()
    assert confidences(next(DocBin().from_bytes(stored).get_docs(nlp.vocab))) == expected
    as_json = json.dumps(doc.to_json(underscore=["confidence"]))
    assert confidences(Doc(nlp.vocab).from_json(json.loads(as_json))) == expected
    assert confidences(Doc.from_docs([doc, doc])) == expected * 2
    assert confidences(doc[5:].as_doc(copy_user_data=True)) == expected[1:]


def test_a_relabelled_span_keeps_no_stale_value(nlp):
    doc = nlp(TEXT)
    doc.ents = [Span(doc, 0, 3, "ORG"), doc.ents[1]]
    assert [value is None for value in confidences(doc)] == [True, False]


def test_sentiment_is_none_when_it_was_not_learned(nlp):
    assert [ent._.sentiment for ent in nlp(TEXT).ents] == [None, None]


def test_other_programs_pay_nothing_and_keep_their_own_extensions(model_path):
    program = f"""
import sys, spacy
from spacy.tokens import Span
spacy.blank("en")
ours = sorted(name for name in sys.modules if name.startswith(("spacy_zh_attn_ner.", "numba")))
assert ours == ["spacy_zh_attn_ner.factory"], ours
Span.set_extension("confidence", default=-1)
doc = spacy.load(sys.argv[1])("{TEXT}")
print(doc[3:5]._.confidence, doc.ents[0]._.confidence > 0.5)
"""
    assert python("-c", program, model_path).stdout == "-1 True\n"

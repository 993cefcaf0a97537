import json

import pytest
from helpers import examples_of, fresh_nlp, python, teach
from spacy.tokens import Doc, DocBin, Span

TEXT = "王建军昨天去了南京。"


def values(doc):
    return [(ent._.confidence, ent._.sentiment, ent._.sentiment_scores) for ent in doc.ents]


@pytest.mark.filterwarnings(r"ignore:\[W101")
def test_the_values_survive_bytes_docbin_json_and_joining(nlp):
    doc = nlp(TEXT)
    expected = values(doc)
    assert [list(map(type, each)) for each in expected] == [[float, str, dict]] * 2
    stored = DocBin(docs=[doc], store_user_data=True).to_bytes()
    names = ["confidence", "sentiment", "sentiment_scores", "core_entities"]
    for copy in (
        next(DocBin().from_bytes(stored).get_docs(nlp.vocab)),
        Doc(nlp.vocab).from_bytes(doc.to_bytes()),
        Doc(nlp.vocab).from_json(json.loads(json.dumps(doc.to_json(underscore=names)))),
    ):
        assert values(copy) == expected
        assert copy._.core_entities == doc._.core_entities != []
    assert values(Doc.from_docs([doc, doc])) == expected * 2
    assert values(doc[5:].as_doc(copy_user_data=True)) == expected[1:]


def test_a_relabelled_span_keeps_no_stale_value(nlp):
    doc = nlp(TEXT)
    doc.ents = [Span(doc, 0, 3, "ORG"), doc.ents[1]]
    assert [each.count(None) for each in values(doc)] == [3, 0]


def test_sentiment_is_none_when_it_was_not_learned():
    nlp = fresh_nlp()
    doc = teach(nlp, examples_of(nlp))("李雷去上海")
    assert [(ent._.sentiment, ent._.sentiment_scores) for ent in doc.ents] == [(None, None)] * 2
    assert [entity["sentiment"] for entity in doc._.core_entities] == [None, None]


def test_other_programs_pay_nothing_and_keep_their_own_extensions(model_path):
    program = f"""
import sys, spacy
from spacy.tokens import Span
spacy.blank("en")
ours = sorted(name for name in sys.modules if name.startswith(("spacy_zh_attn_ner.", "numba")))
assert ours == ["spacy_zh_attn_ner.pipeline", "spacy_zh_attn_ner.pipeline.factory"], ours
Span.set_extension("confidence", default=-1)
doc = spacy.load(sys.argv[1])("{TEXT}")
print(doc[3:5]._.confidence, doc.ents[0]._.confidence > 0.5)
"""
    assert python("-c", program, model_path).stdout == "-1 True\n"

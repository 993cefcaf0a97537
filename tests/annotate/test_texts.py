import json
from itertools import islice, repeat
from pathlib import Path

import pandas as pd
import pytest
from spacy import displacy

from spacy_zh_attn_ner import annotate_texts, to_displacy
from spacy_zh_attn_ner.doc.display import COLOURS

TEXTS = ["王建军昨天去了南京。", "华为很好，苹果太差。"]


def test_the_rows_are_those_that_annotate_writes(nlp, run):
    run("in.txt", "\n".join(TEXTS))
    assert list(annotate_texts(nlp, TEXTS)) == list(
        map(json.loads, Path("out.jsonl").read_bytes().splitlines())
    )


def test_pandas_gives_the_texts_and_takes_the_rows(nlp):
    posts = pd.DataFrame({"id": [1, 2, 3], "内容": [TEXTS[0], None, TEXTS[1]]})
    found = pd.DataFrame(annotate_texts(nlp, posts["内容"]))
    assert list(map(len, found["ents"])) == [2, 0, 2]
    found = pd.DataFrame(annotate_texts(nlp, posts.to_dict("records"), text_field="内容"))
    assert list(found.columns) == ["id", "内容", "ents", "core_entities"]
    for mistake in (posts, TEXTS[0]):
        with pytest.raises(TypeError, match="several texts"):
            annotate_texts(nlp, mistake)


def test_it_streams(nlp):
    assert len(list(islice(annotate_texts(nlp, repeat(TEXTS[0])), 3))) == 3


def test_displacy_colours_each_entity_by_its_sentiment(nlp):
    html = displacy.render(to_displacy(nlp(f"{TEXTS[1]}<b>")), "ent", manual=True, jupyter=False)
    assert html.index(COLOURS["positive"]) < html.index("华为") < html.index(COLOURS["negative"])
    assert "&lt;b&gt;" in html

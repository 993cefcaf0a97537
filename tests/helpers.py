import os
import subprocess
import sys
from pathlib import Path

import pytest
import spacy
from spacy.tokens import DocBin
from spacy.training import Example
from thinc.api import Adam, fix_random_seed

from spacy_zh_attn_ner.cli.new import new
from spacy_zh_attn_ner.doc.extensions import set_value
from spacy_zh_attn_ner.doc.gold import set_gold
from spacy_zh_attn_ner.model.wrapper import shim_of

ROOT = Path(__file__).parent.parent
CONFIGS = sorted((ROOT / "configs").glob("*.cfg"))

TINY_CORPUS = [
    ("李雷去上海", [(0, 2, "PER"), (3, 5, "LOC")]),
    ("韩梅梅住在北京。", [(0, 3, "PER"), (5, 7, "LOC")]),
    ("广州欢迎王芳", [(0, 2, "LOC"), (4, 6, "PER")]),
    ("今天天气很好", []),
]
# Each name is spoken of both ways, so only its context tells.
SENTIMENT_CORPUS = [
    ("李雷很好，王芳太差", [(0, 2, "PER", "good"), (5, 7, "PER", "坏")]),
    ("李雷太差，王芳很好", [(0, 2, "PER", "坏"), (5, 7, "PER", "good")]),
    ("王芳很好，上海太差", [(0, 2, "PER", "good"), (5, 7, "LOC", "坏")]),
    ("上海很好", [(0, 2, "LOC", "good")]),
]


def python(*args, check=True, env=None, **options):
    result = subprocess.run(
        [sys.executable, *map(str, args)],
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, "PYTHONUTF8": "1", **(env or {})},
        timeout=280,
        **options,
    )
    assert not check or result.returncode == 0, result.stdout + result.stderr
    return result


def spacy_cli(*args, **options):
    return python("-m", "spacy", *args, **options)


def copy_project(folder):
    new(folder)
    return folder


def spans(doc):
    return [(ent.start_char, ent.end_char, ent.label_) for ent in doc.ents]


def names(doc):
    return [(ent.text, ent.label_) for ent in doc.ents]


def confidences(doc):
    return [ent._.confidence for ent in doc.ents]


def assert_same_answers(docs, expected, tolerance=1e-4):
    for doc, twin in zip(docs, expected, strict=True):
        assert spans(doc) == spans(twin)
        assert confidences(doc) == pytest.approx(confidences(twin), abs=tolerance)
        for ent, other in zip(doc.ents, twin.ents, strict=True):
            assert ent._.sentiment_scores == pytest.approx(other._.sentiment_scores, abs=tolerance)


def examples_of(nlp, corpus=TINY_CORPUS):
    return [Example.from_dict(nlp.make_doc(text), {"entities": ents}) for text, ents in corpus]


def example_of(nlp, gold):
    return Example(nlp.make_doc(gold.text), set_gold(nlp.make_doc(gold.text), gold))


def sentiment_examples(nlp, corpus=SENTIMENT_CORPUS):
    examples = examples_of(nlp, [(text, [ent[:3] for ent in ents]) for text, ents in corpus])
    for example, (_, ents) in zip(examples, corpus, strict=True):
        for span, (*_, sentiment) in zip(example.reference.ents, ents, strict=True):
            set_value("sentiment", span, sentiment)
    return examples


def sentiment_spans(doc):
    return [(ent.start_char, ent.end_char, ent.label_, ent._.sentiment) for ent in doc.ents]


def write_corpus(path, corpus=TINY_CORPUS):
    DocBin(docs=[eg.reference for eg in examples_of(spacy.blank("zh"), corpus)]).to_disk(path)
    return path


def fresh_nlp(corpus=TINY_CORPUS, **settings):
    """A blank pipeline with an initialized, untrained component."""
    fix_random_seed(0)
    nlp = spacy.blank("zh")
    pipe = nlp.add_pipe("zh_attn_ner")
    pipe.initialize(lambda: examples_of(nlp, corpus), **settings)
    return nlp


def teach(nlp, examples, steps=40, optimizer=None):
    optimizer = optimizer or Adam(0.01, use_averages=False)
    for _ in range(steps):
        nlp.update(examples, sgd=optimizer)
    return nlp


def network_of(nlp):
    return shim_of(nlp.get_pipe("zh_attn_ner").model).network


def weights_of(nlp):
    return {name: tensor.clone() for name, tensor in network_of(nlp).state_dict().items()}

import random

import pytest
import spacy
from seqeval.metrics import f1_score, precision_score, recall_score
from seqeval.scheme import IOB2
from spacy.tokens import Doc
from spacy.training import Example

from spacy_zh_attn_ner.scoring import score_entities

VOCAB = spacy.blank("zh").vocab


def doc(words, ents):
    return Doc(VOCAB, words=list(words), spaces=[False] * len(words), ents=ents)


def test_part_of_a_gold_token_is_a_miss():
    example = Example(doc("北京市", ["B-LOC", "O", "O"]), doc(["北京市"], ["B-LOC"]))
    assert score_entities([example])["ents_f"] == 0.0


def test_scores_equal_seqevals_strict_mode():
    rng = random.Random(0)

    def random_tags():
        chunks = [["O"], ["B-A"], ["B-A", "I-A"], ["B-B"], ["B-B", "I-B"]]
        return [tag for chunk in rng.choices(chunks, k=6) for tag in chunk][:6]

    gold, guesses = ([random_tags() for _ in range(100)] for _ in range(2))
    pairs = zip(guesses, gold, strict=True)
    scores = score_entities([Example(doc("字" * 6, p), doc("字" * 6, g)) for p, g in pairs])
    for key, metric in {"p": precision_score, "r": recall_score, "f": f1_score}.items():
        expected = metric(gold, guesses, mode="strict", scheme=IOB2)
        assert 0 < scores[f"ents_{key}"] == pytest.approx(expected)


def test_a_prediction_where_gold_is_missing_is_not_counted():
    predicted = doc("李去京", ["B-PER", "O", "B-LOC"])
    assert score_entities([Example(predicted, doc("李去京", ["B-PER", "O", None]))])["ents_f"] == 1
    assert score_entities([Example(predicted, doc("李去京", None))])["ents_f"] is None


def test_named_and_nominal_mentions_are_scored_apart():
    example = Example(doc("李妈", ["B-PER.NAM", "O"]), doc("李妈", ["B-PER.NAM", "B-PER.NOM"]))
    scores = score_entities([example])
    assert (scores["ents_named_f"], scores["ents_nominal_f"]) == (1, 0)
    assert scores["ents_f"] == pytest.approx(2 / 3)

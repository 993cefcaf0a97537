import random

import pytest
import spacy
from seqeval.metrics import f1_score, precision_score, recall_score
from seqeval.scheme import IOB2
from spacy.tokens import Doc
from spacy.training import Example

from spacy_zh_attn_ner.doc.extensions import GOLD_CORE_KEY, set_core, set_value
from spacy_zh_attn_ner.evaluation.sample_size import size_warning
from spacy_zh_attn_ner.evaluation.scorer import score

VOCAB = spacy.blank("zh").vocab


def doc(words, ents):
    return Doc(VOCAB, words=list(words), spaces=[False] * len(words), ents=ents)


def test_part_of_a_gold_token_is_a_miss():
    example = Example(doc("北京市", ["B-LOC", "O", "O"]), doc(["北京市"], ["B-LOC"]))
    assert score([example])["ents_f"] == 0.0


def test_scores_equal_seqevals_strict_mode():
    rng = random.Random(0)

    def random_tags():
        chunks = [["O"], ["B-A"], ["B-A", "I-A"], ["B-B"], ["B-B", "I-B"]]
        return [tag for chunk in rng.choices(chunks, k=6) for tag in chunk][:6]

    gold, guesses = ([random_tags() for _ in range(100)] for _ in range(2))
    pairs = zip(guesses, gold, strict=True)
    scores = score([Example(doc("字" * 6, p), doc("字" * 6, g)) for p, g in pairs])
    for key, metric in {"p": precision_score, "r": recall_score, "f": f1_score}.items():
        expected = metric(gold, guesses, mode="strict", scheme=IOB2)
        assert 0 < scores[f"ents_{key}"] == pytest.approx(expected)


def test_a_prediction_where_gold_is_missing_is_not_counted():
    predicted = doc("李去京", ["B-PER", "O", "B-LOC"])
    assert score([Example(predicted, doc("李去京", ["B-PER", "O", None]))])["ents_f"] == 1
    assert score([Example(predicted, doc("李去京", None))])["ents_f"] is None


def test_named_and_nominal_mentions_are_scored_apart():
    example = Example(doc("李妈", ["B-PER.NAM", "O"]), doc("李妈", ["B-PER.NAM", "B-PER.NOM"]))
    scores = score([example])
    assert (scores["ents_named_f"], scores["ents_nominal_f"]) == (1, 0)
    assert scores["ents_f"] == pytest.approx(2 / 3)


def judged(*sentiments):
    """A doc with a one-character entity for each sentiment. False is no entity."""
    made = doc("字" * len(sentiments), ["O" if name is False else "B-X" for name in sentiments])
    for ent in made.ents:
        set_value("sentiment", ent, sentiments[ent.start])
    return made


def test_sentiment_is_scored_on_gold_spans_and_with_the_span():
    examples = [
        Example(judged("good", "good", False), judged("good", "bad", "bad")),
        Example(judged("good", "bad", "bad"), judged("good", None, False)),
        Example(judged("bad", "bad"), judged(None, False)),
    ]
    scores = score(examples, classify=lambda _, spans: [{a: {"bad": 1} for a in s} for s in spans])
    # good: 2 right of 3 guessed and 2 wanted. bad: 1 right of 1 guessed and 2 wanted.
    assert scores["sentiment_f"] == pytest.approx((4 / 5 + 2 / 3) / 2)
    assert scores["sentiment_mixed_f"] == pytest.approx(2 / 3)
    assert scores["sentiment_acc"] == 3 / 4
    assert scores["ents_sentiment_f"] == pytest.approx(1 / 2)
    assert score(examples)["sentiment_acc"] == 2 / 4
    assert score(examples[2:]).keys() == {"ents_p", "ents_r", "ents_f", "ents_per_type"}


def article(found, wanted):
    example = Example(doc("字", ["O"]), doc("字", ["O"]))
    found, wanted = ([{"text": k, "sentiment": v} for k, v in d.items()] for d in (found, wanted))
    set_core(example.predicted, found)
    example.reference.user_data[GOLD_CORE_KEY] = wanted
    return example


def test_core_entities_are_scored_for_each_article_in_any_case():
    first = article({"AMD": "good", "甲": "bad"}, {"amd": "good", "甲": "good", "不在文中": "bad"})
    scores = score([first, article({}, {"乙": "good"})])
    assert scores["core_ents_f"] == pytest.approx(0.8 / 2)
    assert scores["core_sentiment_f"] == pytest.approx(0.4 / 2)
    assert scores["core_total"] == pytest.approx(0.3)
    assert score([article({"甲": None}, {"甲": None})])["core_total"] == 1


def test_every_f1_has_an_interval_around_it():
    rng, examples = random.Random(0), []
    for _ in range(60):
        sides = [doc("字字字", rng.choices(["B-A.NAM", "B-A.NOM", "O"], k=3)) for _ in range(2)]
        for ent in (*sides[0].ents, *sides[1].ents):
            set_value("sentiment", ent, rng.choice(["good", "bad"]))
        examples += [Example(*sides), article({"甲": "good"}, {rng.choice("甲乙"): "good"})]
    scores = score(examples, intervals=True)
    intervals = scores.pop("intervals")
    assert scores == score(examples)
    assert scores.keys() - intervals.keys() == {"ents_p", "ents_r", "sentiment_acc"}
    for key, interval in intervals.items():
        if key.endswith("per_type"):
            assert interval.keys() == scores[key].keys()
            assert all(
                own.low < scores[key][name]["f"] < own.high for name, own in interval.items()
            )
        else:
            assert interval.low < scores[key] < interval.high


def warning_for(*groups):
    """The warning for groups of (number of texts, predicted tag, gold tag)."""
    examples = [Example(doc("字", [p]), doc("字", [g])) for n, p, g in groups for _ in range(n)]
    return size_warning(score(examples, intervals=True))


def test_a_small_split_warns_even_if_it_has_no_errors():
    warning = warning_for((49, "B-A", "B-A"), (100, "O", "O"))
    assert "too small to tell how good the model is" in warning
    assert "49 texts, with an interval of 100.0 to 100.0" in warning
    assert warning_for((50, "B-A", "B-A")) is None


def test_a_wide_interval_warns():
    assert "rests on 60 texts" in warning_for((30, "B-A", "B-A"), (30, "O", "B-A"))
    assert warning_for((200, "B-A", "B-A"), (200, "O", "B-A")) is None


def test_a_label_that_is_rare_or_absent_in_the_gold_is_named():
    warning = warning_for((200, "B-A", "B-A"), (2, "B-B", "B-B"), (1, "B-C", "O"))
    assert warning.startswith('The data is too small to tell the F1 of these labels: "B", "C". A ')


def test_sentiment_alone_warns_by_its_rarest_class():
    target = Example(doc("字", None), doc("字", None))
    set_value("sentiment", target.reference[:], "good")
    assert "rests on 1 text," in size_warning(score([target], intervals=True))
    assert size_warning(score([], intervals=True)) is None

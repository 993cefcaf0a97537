"""What every model promises."""

import json

import pytest
import spacy
import torch
from helpers import (
    ROOT,
    SENTIMENT_CORPUS,
    TINY_CORPUS,
    assert_same_answers,
    examples_of,
    names,
    network_of,
    python,
    sentiment_examples,
    sentiment_spans,
    spans,
    teach,
)
from models import ENCODER, MODELS, build
from spacy.util import load_config
from thinc.api import Adam

from spacy_zh_attn_ner.model import shim
from spacy_zh_attn_ner.model.wrapper import TaggerShim
from spacy_zh_attn_ner.pipeline.factory import DEFAULT_MODEL

TEXTS = [text for text, _ in TINY_CORPUS + SENTIMENT_CORPUS]
every_model = pytest.mark.parametrize("name", MODELS)


@pytest.fixture(scope="module")
def trained(tiny_encoder):
    return {name: overfit(build(name, tiny_encoder)) for name in MODELS}


def overfit(nlp):
    optimizer = Adam(0.01, use_averages=False)
    for steps in (60, 30, 30, 30, 30):
        scores = teach(nlp, all_examples(nlp), steps, optimizer).evaluate(all_examples(nlp))
        if scores["ents_f"] == scores["sentiment_f"] == 1:
            break
    return nlp


def all_examples(nlp):
    return examples_of(nlp) + sentiment_examples(nlp)


def parameters_of(nlp):
    nodes = (
        node for _, pipe in nlp.pipeline if hasattr(pipe, "model") for node in pipe.model.walk()
    )
    modules = (each._model for node in nodes for each in node.shims)
    return {n: p for module in modules for n, p in module.named_parameters() if p.requires_grad}


@every_model
def test_padding_changes_nothing(trained, name):
    network = network_of(trained[name])
    x = torch.randn(3, 9, sum(network.embed.parts.values()))
    lengths = [9, 4, 1]
    together = network.encoder(x, torch.arange(9) < torch.tensor(lengths)[:, None])
    assert together.shape == (3, 9, network.encoder.width)
    for row, length in enumerate(lengths):
        alone = network.encoder(x[row : row + 1, :length], torch.ones(1, length, dtype=torch.bool))
        torch.testing.assert_close(together[row, :length], alone[0], atol=1e-4, rtol=1e-4)


@every_model
def test_neighbours_change_nothing(trained, name):
    texts = ["", *TEXTS, "😀", "王芳去北京" * 100, "李雷 iPhone Pro", ""]
    assert_same_answers(trained[name].pipe(texts), map(trained[name], texts))


@pytest.mark.parametrize("name", ["default", "accurate", "self_attn", "att_bilstm", "ready"])
def test_prediction_equals_the_training_network_even_as_it_learns(name, monkeypatch):
    nlp, optimizer = build(name, None), Adam(0.02, use_averages=True)
    teach(nlp, all_examples(nlp), 30)
    texts, tagger = [*TEXTS, "李雷 iPhone Pro", "王芳去北京" * 50], nlp.get_pipe("zh_attn_ner").shim

    def check():
        fast = list(nlp.pipe(texts))
        with monkeypatch.context() as patch:
            patch.setattr(tagger, "_compiled", dict.fromkeys([False, True]))
            assert_same_answers(fast, nlp.pipe(texts), tolerance=3e-4)  # It rounds to 16 bits.

    check()
    assert tagger._compiled[False] and nlp(TEXTS[0]).ents
    teach(nlp, examples_of(nlp, [("王芳去北京", [(0, 2, "LOC")])]), 3, optimizer)
    check()
    with nlp.use_params(optimizer.averages):
        check()
    check()


@every_model
def test_a_blank_before_a_name_does_not_hide_it(trained, name):
    for blank in (" ", "\u3000", "😀", "\ufeff"):
        doc = trained[name](f"{blank}李雷去{blank}上海")
        assert names(doc) == [("李雷", "PER"), ("上海", "LOC")]


@every_model
@pytest.mark.parametrize("mixed_precision", [False, True])
def test_every_parameter_gets_a_gradient(tiny_encoder, monkeypatch, name, mixed_precision):
    monkeypatch.setattr(shim, "has_bfloat16", lambda device: mixed_precision)
    monkeypatch.setattr(TaggerShim, "wants_bfloat16", lambda self: True)
    nlp = build(name, tiny_encoder)
    examples = all_examples(nlp) + examples_of(nlp, [("你 好", []), ("", [])])
    examples += sentiment_examples(nlp, [("李雷很 好", [(0, 2, "PER", "good")])])
    for _ in range(12):  # Each pass reaches one member of an ensemble.
        nlp.update(examples, sgd=False)
    gradients = {name: weight.grad for name, weight in parameters_of(nlp).items()}
    assert [name for name, g in gradients.items() if not (g.any() and g.isfinite().all())] == []


@every_model
def test_it_overfits_a_tiny_corpus(trained, name):
    docs = list(trained[name].pipe(TEXTS))
    assert [(doc.text, spans(doc)) for doc in docs[: len(TINY_CORPUS)]] == TINY_CORPUS
    assert [
        (doc.text, sentiment_spans(doc)) for doc in docs[len(TINY_CORPUS) :]
    ] == SENTIMENT_CORPUS


@every_model
def test_it_judges_gold_spans_that_it_did_not_find(trained, name, monkeypatch):
    monkeypatch.setattr(trained[name].get_pipe("zh_attn_ner"), "threshold", 2.0)
    scores = trained[name].evaluate(sentiment_examples(trained[name]))
    assert (scores["ents_f"], scores["sentiment_f"], scores["sentiment_mixed_f"]) == (0, 1, 1)


@pytest.mark.slow
def test_every_model_reloads_in_a_fresh_process(trained, tmp_path):
    for name, nlp in trained.items():
        nlp.to_disk(tmp_path / name)
    program = f"""
import json, spacy
docs = [spacy.load(name)({"。".join(TEXTS)!r}) for name in {list(trained)}]
print(json.dumps([[e._.confidence * e._.sentiment_scores["坏"] for e in doc.ents] for doc in docs]))
"""
    loaded = json.loads(python("-c", program, cwd=tmp_path, env={"HF_HUB_OFFLINE": "1"}).stdout)
    for nlp, found in zip(trained.values(), loaded, strict=True):
        expected = [e._.confidence * e._.sentiment_scores["坏"] for e in nlp("。".join(TEXTS)).ents]
        assert expected and found == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("kept", "dropped"), [("chars", "words"), ("words", "chars")])
def test_a_branch_of_mfpn_reads_only_its_own_input(kept, dropped):
    nlp = build("mfpn", None, **{f"{ENCODER}.{dropped}": False})
    nlp.update(examples_of(nlp), sgd=False)
    tables = network_of(nlp).embed.learned
    assert [f"{name}s" for name in ("char", "word") if tables[name].grad.any()] == [kept]


def test_the_factory_default_is_the_default_config():
    config = load_config(ROOT / "configs/default.cfg")
    assert config["components"]["zh_attn_ner"]["model"] == DEFAULT_MODEL


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("default", {"heads": 7}, "heads must divide"),
        ("mfpn", {"chars": False, "words": False}, "needs a branch"),
        ("tener", {"rule": "rope"}, "one of sinusoid, fading, absolute"),
        ("tener", {"head_width": 7}, "even width"),
        ("c_ada", {"temperature": 0.0}, "temperature must be from 0.01 to 100"),
    ],
)
def test_a_bad_setting_is_refused_with_what_is_permitted(name, settings, message):
    with pytest.raises(ValueError, match=message):
        build(name, None, **{f"{ENCODER}.{key}": value for key, value in settings.items()})


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"model": {"window": 2}}, "window must be from 16 to 4096"),
        ({"model": {"sentiment": "both"}}, "head or joint"),
        ({"max_core_entities": -1}, "from 0 to 30"),
        ({"aliases": [[]]}, "lists of names"),
    ],
)
def test_a_bad_shared_setting_is_refused(config, message):
    with pytest.raises(ValueError, match=message):
        spacy.blank("zh").add_pipe("zh_attn_ner", config=config)

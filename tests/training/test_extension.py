"""Going on from a trained model: the loss, the teacher's answers, and every saved format."""

import json
import shutil
from itertools import product

import numpy as np
import pytest
import spacy
import torch
from helpers import ROOT, assert_same_answers, example_of, fresh_nlp, weights_of
from spacy.tokens import DocBin
from thinc.api import Adam

from spacy_zh_attn_ner.doc.extensions import store
from spacy_zh_attn_ner.doc.gold import Gold
from spacy_zh_attn_ner.model import tags
from spacy_zh_attn_ner.nn.crf import ChainCRF, kl_divergence
from spacy_zh_attn_ner.training.config import load_config
from spacy_zh_attn_ner.training.run import initialize
from spacy_zh_attn_ner.training.teacher import with_answers
from spacy_zh_attn_ner.util.errors import SetupError
from spacy_zh_attn_ner.util.versions import MODEL_FORMAT

DEFAULT = ROOT / "configs/default.cfg"
TITLES = [
    Gold("经理李雷去上海", [(0, 2, "TITLE")], [], labels=("TITLE",)),
    Gold("王芳是教授", [(3, 5, "TITLE")], [], labels=("TITLE",)),
]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Gives the folder of a tiny model that a release saved."""
    root = tmp_path_factory.mktemp("formats")

    def unpack(name, version=MODEL_FORMAT):
        if not (folder := root / str(version)).exists():
            archive = ROOT / f"tests/fixtures/format-{version}.tar.xz"
            shutil.unpack_archive(archive, folder, filter="data")
        return folder / name

    return unpack


@pytest.fixture
def start(tmp_path):
    def call(model, golds=TITLES, **overrides):
        blank, corpus = spacy.blank("zh"), tmp_path / "corpus.spacy"
        docs = [example_of(blank, gold).reference for gold in golds]
        DocBin(docs=docs, store_user_data=True).to_disk(corpus)
        paths = dict.fromkeys(["paths.train", "paths.dev"], str(corpus))
        return initialize(load_config(DEFAULT, paths | overrides, spacy.load(model)), -1)

    return call


def teach(nlp, golds=TITLES, steps=2):
    optimizer = Adam(0.01, L2=0.0, use_averages=False)
    for _ in range(steps):
        nlp.update([example_of(nlp, gold) for gold in golds], sgd=optimizer)
    return nlp


def test_the_divergence_and_its_gradients_are_those_of_every_path():
    torch.manual_seed(0)
    barred = torch.from_numpy(tags.legal_transitions(5)).float().log()
    allowed = tags.allow(5, np.array([True, False, False, False, True]))
    narrow = allowed.copy()
    narrow[2, tags.OUTSIDE] = False
    student = [torch.randn(5, 5, requires_grad=True) for _ in range(2)]
    teacher = [torch.randn(5, 5) for _ in range(2)]
    paths = torch.tensor(list(product(*map(np.flatnonzero, allowed))))
    paths = paths[barred[paths[:, :-1], paths[:, 1:]].sum(1) == 0]

    def scores(emissions, transitions):
        return emissions[range(5), paths].sum(1) + transitions[paths[:, :-1], paths[:, 1:]].sum(1)

    kept = paths[:, 2] != tags.OUTSIDE
    target = scores(*teacher)[kept].log_softmax(0)
    expected = target.exp() @ (target - scores(*student).log_softmax(0)[kept])
    loss, gradients = kl_divergence(
        ChainCRF(student[0], student[1] + barred, allowed),
        ChainCRF(teacher[0], teacher[1] + barred, narrow),
    )
    assert loss == pytest.approx(expected.item(), abs=1e-4)
    for found, wanted in zip(gradients, torch.autograd.grad(expected, student), strict=True):
        torch.testing.assert_close(found.float(), wanted, atol=1e-4, rtol=0)


def test_the_gold_outranks_the_teachers_answers():
    answer = fresh_nlp().make_doc("李雷和王芳去上海市长家")
    found = [(0, 2, "PER"), (3, 5, "PER"), (6, 9, "LOC")]
    answer.ents = [answer.char_span(*entity) for entity in found]
    scores = {"good": 0.3, "bad": 0.7}
    for entity in found:
        store(answer.user_data, *entity, sentiment_scores=scores)
    gold = Gold(answer.text, [(3, 5, "STAFF"), (8, 10, "TITLE")], [], {(3, 5): "good"})
    assert with_answers(gold, answer) == gold._replace(
        entities=[(0, 2, "PER"), *gold.entities],
        sentiments={(0, 2): "bad", (3, 5): "good"},
        soft_sentiments={(0, 2): scores},
    )


@pytest.mark.parametrize(
    ("name", "version"),
    [
        *(("default", version) for version in range(1, MODEL_FORMAT + 1)),
        *((name, MODEL_FORMAT) for name in ("ready", "joint_tags", "bilstm_alone", "accurate")),
        *(pytest.param("bert", version, marks=pytest.mark.slow) for version in (1, MODEL_FORMAT)),
    ],
)
def test_a_saved_model_starts_with_its_answers_and_learns_a_label(
    saved, start, name, version, tmp_path
):
    base = spacy.load(saved(name, version))
    nlp = start(saved(name, version))
    # The second text has characters that the model has just added to its vocabulary.
    texts = [json.loads(saved("answers.json", version).read_bytes())["text"], TITLES[0].text]
    assert_same_answers(nlp.pipe(texts), base.pipe(texts))
    teach(nlp).to_disk(tmp_path / "extended")
    old, new = (each.get_pipe("zh_attn_ner") for each in (base, spacy.load(tmp_path / "extended")))
    assert (new.labels, new.sentiments) == ((*old.labels, "TITLE"), old.sentiments)
    for kept in ("entity_patterns", "value_labels", "set_sentences"):
        assert getattr(new, kept) == getattr(old, kept)
    assert new.ranker.weights == old.ranker.weights and new.teacher is None
    assert ord("授") in new.shim.featurizer.chars.codes
    assert all(tensor.isfinite().all() for tensor in weights_of(nlp).values())


@pytest.mark.parametrize("sentiments", [{}, {(0, 2): "good"}])
def test_only_gold_sentiments_change_a_masked_encoder(saved, start, sentiments):
    golds = [TITLES[0]._replace(sentiments=sentiments)]
    before = weights_of(nlp := start(saved("ready"), golds))
    after = weights_of(teach(nlp, golds))
    masked = [name for name in before if name.startswith("masked.")]
    assert all(before[name].equal(after[name]) for name in masked) == (not sentiments)


def test_other_components_are_kept_and_settings_can_change(saved, start, tmp_path):
    base = spacy.load(saved("default"))
    base.add_pipe("entity_ruler", first=True).add_patterns([{"label": "X", "pattern": "天气"}])
    base.to_disk(tmp_path / "base")
    nlp = start(tmp_path / "base", **{"components.zh_attn_ner.value_labels": ["TITLE"]})
    assert nlp("天气").ents[0].label_ == "X"
    assert nlp.config["training"]["frozen_components"] == ["entity_ruler"]
    assert nlp.get_pipe("zh_attn_ner").value_labels == {"TITLE"}


def test_a_corpus_that_does_not_say_what_it_marks_is_refused(saved, start):
    with pytest.raises(SetupError, match="Run the convert step"):
        start(saved("default"), [TITLES[0]._replace(labels=None)])

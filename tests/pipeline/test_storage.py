import json
import pickle
import shutil
from importlib.metadata import distribution

import pytest
import spacy
from helpers import ROOT, assert_same_answers, confidences, sentiment_examples, spans
from safetensors import safe_open
from safetensors.torch import load_file, save
from spacy.training import Corpus

from spacy_zh_attn_ner.doc.gold import as_entity, read_gold
from spacy_zh_attn_ner.model import sentiment
from spacy_zh_attn_ner.util.versions import MODEL_FORMAT

TEXT = "王建军昨天去了南京。"
FIXTURES = ROOT / "tests/fixtures"


@pytest.fixture
def saved(model_path, tmp_path):
    return shutil.copytree(model_path, tmp_path / "model") / "zh_attn_ner"


def test_bytes_pickle_and_the_thinc_model_all_round_trip(nlp):
    from_bytes = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    copied = pickle.loads(pickle.dumps(nlp))
    model = copied.get_pipe("zh_attn_ner").model
    model.from_bytes(model.to_bytes())
    assert_same_answers([from_bytes(TEXT), copied(TEXT)], [nlp(TEXT)] * 2)


def test_an_unbuilt_component_saves_and_loads(tmp_path):
    nlp = spacy.blank("zh")
    nlp.add_pipe("zh_attn_ner").add_label("PER")
    nlp.to_disk(tmp_path)
    assert spacy.load(tmp_path).get_pipe("zh_attn_ner").labels == ("PER",)


def test_weights_are_safetensors_beside_a_format_version(saved):
    assert sorted(path.name for path in saved.iterdir()) == ["cfg", "model.safetensors"]
    assert json.loads((saved / "cfg").read_bytes())["format_version"] == MODEL_FORMAT
    with safe_open(saved / "model.safetensors", "pt") as tensors:
        assert tensors.get_tensor("network.transitions.scores").shape == (17, 17)


@pytest.mark.parametrize("version", range(1, MODEL_FORMAT + 1))
def test_what_every_release_saved_still_opens_whole(version, tmp_path):
    shutil.unpack_archive(FIXTURES / f"format-{version}.tar.xz", tmp_path, filter="data")
    answers = json.loads((tmp_path / "answers.json").read_bytes())
    for name, expected in answers["models"].items():
        doc = spacy.load(tmp_path / name)(answers["text"])
        assert doc.ents and spans(doc) == list(map(tuple, expected["spans"])), name
        assert confidences(doc) == pytest.approx(expected["confidences"], abs=1e-4), name
        sentiments = expected.get("sentiments", [None] * len(doc.ents))
        assert [ent._.sentiment for ent in doc.ents] == sentiments, name
        for ent, scores in zip(doc.ents, expected.get("sentiment_scores", ()), strict=False):
            assert ent._.sentiment_scores == pytest.approx(scores, abs=1e-4), name
        group = [[*as_entity(span), span._.confidence] for span in doc.spans.get("sc", ())]
        assert group == [pytest.approx(span, abs=1e-4) for span in expected.get("group", ())], name
        if "core_scores" in expected:
            core_scores = [entity["score"] for entity in doc._.core_entities]
            assert core_scores == pytest.approx(expected["core_scores"], abs=1e-4), name

    examples = list(Corpus(tmp_path / "corpus.spacy")(spacy.blank("zh")))
    assert [read_gold(example)[:5] for example in examples] == [
        ("我在杭州", [(2, 4, "LOC")], [], {}, None),
        ("华为好", [(0, 2, "ORG")], [], {(0, 2): "positive"}, None),
        ("还没标注", [], [(0, 4)], {}, None),
        ("手机", [], [], {}, [("手机", "neutral")]),
    ][: 3 if version == 1 else 4]


def test_a_head_saved_without_ngrams_keeps_its_probabilities(nlp, saved):
    weights, cfg = load_file(saved / "model.safetensors"), json.loads((saved / "cfg").read_bytes())
    del weights["network.head.ngrams"]
    (saved / "model.safetensors").write_bytes(save(weights))
    (saved / "cfg").write_text(
        json.dumps(cfg | {"format_version": 2, "kinds": cfg["entity_types"]})
    )
    pipe, ent = nlp.get_pipe("zh_attn_ner"), spacy.load(saved.parent)(TEXT).ents[0]
    logits = sentiment.span_logits(pipe.predict([ent.doc]), pipe.scheme, [[(0, ent.end_char)]])
    expected = logits[0, 0].softmax(0).tolist()
    assert list(ent._.sentiment_scores.values()) == pytest.approx(expected, abs=1e-5)


def test_a_head_of_another_width_loads_and_grows():
    wide = spacy.blank("zh")
    wide.add_pipe("zh_attn_ner", config={"model": {"sentiment_width": 64}})
    wide.initialize(lambda: sentiment_examples(wide))
    pipe = spacy.blank("zh").add_pipe("zh_attn_ner")
    pipe.from_bytes(wide.get_pipe("zh_attn_ner").to_bytes()).add_label("NEW")
    assert pipe.predict([wide.make_doc(TEXT)]).states.shape[1] == 64


def test_a_newer_format_is_refused(saved):
    (saved / "cfg").write_text('{"format_version": 99}')
    with pytest.raises(ValueError, match=r"format 99.*Upgrade"):
        spacy.load(saved.parent)


def test_truncated_weights_are_refused(saved):
    weights = saved / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-100])
    with pytest.raises(ValueError, match="damaged"):
        spacy.load(saved.parent)


def test_weights_without_their_labels_are_refused(nlp):
    fresh = spacy.blank("zh").add_pipe("zh_attn_ner")
    with pytest.raises(ValueError, match="do not fit labels"):
        fresh.from_bytes(nlp.get_pipe("zh_attn_ner").to_bytes(), exclude=["cfg"])


def test_every_entry_point_resolves():
    entry_points = distribution("spacy-zh-attn-ner").entry_points
    assert entry_points and all(callable(point.load()) for point in entry_points)

import pickle
import shutil

import numpy as np
import pytest
import rjieba
import spacy
import srsly
from helpers import assert_same_answers, examples_of, teach
from models import build

from spacy_zh_attn_ner.features import segmenters
from spacy_zh_attn_ner.features.folding import to_codes
from spacy_zh_attn_ner.features.segmenters import Jieba, Pkuseg
from spacy_zh_attn_ner.util.errors import SetupError


@pytest.fixture
def pkuseg_model(tmp_path):
    """A model with one feature, whose transitions make words of two characters."""
    (folder := tmp_path / "pkuseg").mkdir()
    tags = {"B": 0, "I": 1}
    features = {"unigram": [], "bigram": [], "feature_to_idx": {"$$": 0}, "tag_to_idx": tags}
    srsly.write_msgpack(folder / "features.msgpack", features)
    np.savez(folder / "weights.npz", sizes=[2, 1], w=np.array([0.0, 0.0, -9.0, 1.0, 1.1, -9.0]))
    return folder


def test_words_that_others_add_to_rjieba_do_not_reach_us():
    codes = to_codes("今天很好吃饭")
    before = Jieba()(codes).lengths.tolist()
    rjieba.add_word("天很好吃", 10**9, "n")
    assert "天很好吃" in rjieba.cut("今天很好吃饭")
    assert Jieba()(codes).lengths.tolist() == before


def test_a_saved_model_notices_another_dictionary(monkeypatch):
    segmenters.dictionary_fingerprint()
    other = rjieba.Jieba()
    other.add_word("北京中", 10**5, "n")
    monkeypatch.setattr(segmenters, "_jieba", lambda: other)
    saved = {"dictionary": np.array([segmenters.dictionary_fingerprint.__wrapped__()])}
    with pytest.warns(UserWarning, match="another rjieba dictionary"):
        Jieba().from_arrays(saved)


def test_pkusegs_words_cover_the_text_with_its_blanks(pkuseg_model):
    segmenter = Pkuseg(str(pkuseg_model))
    segmenter.initialize()
    lengths = segmenter(to_codes("\n李雷上海  北京。" + "字" * 1200 + "\n")).lengths.tolist()
    assert lengths == [1, 2, 2, 1, 1, 2, 1, *[2] * 600, 1]


def test_a_pipeline_carries_its_pkuseg_model(pkuseg_model, tmp_path):
    section = {"@misc": "zh_attn_ner.Pkuseg.v1", "model": str(pkuseg_model)}
    nlp = build("mfpn", None, **{"components.zh_attn_ner.model.segmenter": section})
    teach(nlp, examples_of(nlp)).to_disk(tmp_path / "model")
    shutil.rmtree(pkuseg_model)
    expected = nlp("李雷去上海")
    assert len(expected.ents) == 2
    loaded = spacy.load(tmp_path / "model")
    assert loaded.meta["requirements"][1:] == ["spacy-pkuseg>=1.0.2"]
    assert_same_answers([loaded("李雷去上海")], [expected])
    assert_same_answers([pickle.loads(pickle.dumps(loaded))("李雷去上海")], [expected])


def test_a_missing_pkuseg_model_is_named(tmp_path):
    with pytest.raises(SetupError, match=r"(?s)pkuseg model.*absent.*weights\.npz"):
        Pkuseg(str(tmp_path / "absent")).initialize()

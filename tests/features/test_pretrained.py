import json
import shutil

import httpx2
import huggingface_hub
import numpy as np
import pytest
import spacy
import torch
from helpers import assert_same_answers, examples_of, fresh_nlp, network_of, teach
from safetensors.torch import save_file

from spacy_zh_attn_ner.features.pretrained import (
    load_char_vectors,
    load_word_vectors,
    reduce,
)
from spacy_zh_attn_ner.model.wrapper import shim_of
from spacy_zh_attn_ner.util.errors import SetupError

TOKENS = ["[PAD]", "臺", "台", "北", "##北", "A"]
TABLE = torch.randn(len(TOKENS), 8, generator=torch.Generator().manual_seed(0))


@pytest.fixture
def encoder(tmp_path):
    folder = tmp_path / "encoder"
    folder.mkdir()
    (folder / "vocab.txt").write_text("\n".join(TOKENS) + "\n", encoding="utf-8")
    save_file({"bert.embeddings.word_embeddings.weight": TABLE}, folder / "model.safetensors")
    return folder


@pytest.fixture
def pipeline(tmp_path):
    source = spacy.blank("zh")
    for word, row in zip(["上海", "北京", "欢迎"], TABLE.numpy(), strict=False):
        source.vocab.set_vector(word, row)
    source.to_disk(tmp_path / "pipeline")
    return tmp_path / "pipeline"


def vector(vectors, key):
    return vectors.table[vectors.rows[key]].tolist()


def test_an_encoder_gives_its_embedding_table(encoder):
    assert vector(load_char_vectors(str(encoder)), "北") == TABLE[3].tolist()
    (encoder / "vocab.txt").unlink()
    vocab = {token: row for row, token in reversed(list(enumerate(TOKENS)))}
    (encoder / "tokenizer.json").write_text(json.dumps({"model": {"vocab": vocab}}))
    assert vector(load_char_vectors(str(encoder)), "台") == TABLE[2].tolist()


@pytest.mark.parametrize("header", ["", "3 2\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
@pytest.mark.parametrize(("separator", "newline"), [(" ", "\n"), ("\t", "\r\n")])
def test_word2vec_files_as_people_save_them(tmp_path, header, encoding, separator, newline):
    text = header + "北 1 2 \n\n北京 3 4\n京 -5e-1 6\n上 1 1\n海 2 2\n"
    path = tmp_path / "chars.vec"
    path.write_text(text.replace(" ", separator), encoding=encoding, newline=newline)
    vectors = load_char_vectors(str(path))
    assert list(vectors.rows) == list("北京上海")
    assert vector(vectors, "京") == [-0.5, 6]


@pytest.mark.parametrize("row", ["京 1", "京 1 x", "京 1 nan"])
def test_a_bad_word2vec_row_is_named(tmp_path, row):
    (path := tmp_path / "chars.vec").write_text(f"北 1 2\n{row}\n", encoding="utf-8")
    with pytest.raises(SetupError, match=r"chars\.vec.*line 2"):
        load_char_vectors(str(path))


def test_damaged_weights_are_named(encoder):
    (encoder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(SetupError, match="encoder"):
        load_char_vectors(str(encoder))


def test_names_are_fetched_from_the_hub(monkeypatch, encoder, pipeline):
    repositories = {"some/encoder": encoder, "spacy/zh_some_md": pipeline}
    monkeypatch.setattr(huggingface_hub, "snapshot_download", lambda name, **_: repositories[name])
    assert vector(load_char_vectors("some/encoder"), "北") == TABLE[3].tolist()
    assert vector(load_word_vectors("zh_some_md"), "北京") == TABLE[1].tolist()


@pytest.mark.parametrize("load", [load_char_vectors, load_word_vectors])
def test_a_failed_fetch_says_how_to_supply_vectors_or_go_without(monkeypatch, load):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(SetupError, match=r"(?s)'absent'.*vectors PATH.*--paths\.vectors none"):
        load("absent")


def test_cached_files_need_no_network_and_a_broken_download_is_named(monkeypatch, encoder):
    def download(name, local_files_only=False, **_):
        if not local_files_only:
            raise httpx2.ReadError("the line broke")
        if name != "some/cached":
            raise huggingface_hub.errors.LocalEntryNotFoundError(name)
        return encoder

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    assert vector(load_char_vectors("some/cached"), "北") == TABLE[3].tolist()
    with pytest.raises(SetupError, match=r"(?s)the line broke.*HF_ENDPOINT"):
        load_char_vectors("some/other")


def test_a_pipeline_without_vectors_is_refused(tmp_path):
    spacy.blank("zh").to_disk(tmp_path)
    with pytest.raises(SetupError, match="no table of word vectors"):
        load_word_vectors(str(tmp_path))


def test_reduction_keeps_the_main_direction():
    rng = np.random.default_rng(0)
    sides = rng.choice([-1, 1], 50)
    table = (np.outer(sides, np.ones(8)) + rng.normal(0, 0.1, (50, 8))).astype("f")
    reduced = reduce(table, 2)
    assert not reduced[0].any()
    assert abs(np.corrcoef(reduced[1:, 0], sides)[0, 1]) > 0.99
    assert reduce(table, 12).shape == (51, 12)


def test_a_saved_model_needs_neither_source(tmp_path, encoder, pipeline):
    nlp = fresh_nlp(vectors=str(pipeline), char_vectors=str(encoder))
    vectors = {name: table.clone() for name, table in network_of(nlp).embed.vectors.items()}
    assert {name: table.dtype for name, table in vectors.items()} == {
        "char_vector": torch.float16,
        "word_vector": torch.float16,
    }
    featurizer = shim_of(nlp.get_pipe("zh_attn_ner").model).featurizer
    ids = featurizer.ids(featurizer.pack(["臺a在北京"]), vectors)
    assert (ids["char_vector"][1:-1] > 0).tolist() == [True, True, False, True, False]
    assert ids["word_vector"][1:-1].tolist() == [0, 0, 0, 2, 2]

    teach(nlp, examples_of(nlp)).to_disk(tmp_path / "model")
    shutil.rmtree(encoder)
    shutil.rmtree(pipeline)
    loaded = spacy.load(tmp_path / "model")
    assert loaded.vocab.vectors.size == 0
    torch.testing.assert_close(network_of(loaded).embed.vectors, vectors)
    assert len(loaded("李雷去上海").ents) == 2
    assert_same_answers([loaded("李雷去上海")], [nlp("李雷去上海")])


def test_none_turns_off_both_kinds_of_vectors():
    assert not network_of(fresh_nlp(vectors="none", char_vectors="absent")).embed.vectors

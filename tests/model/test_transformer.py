"""The `bert` config, on a tiny encoder."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spacy
import torch
from helpers import TINY_CORPUS, assert_same_answers, examples_of, names, spans, teach, write_corpus
from models import build, configure, write_encoder
from spacy.tokens import Doc
from spacy.training import Example
from spacy.training.initialize import init_nlp
from spacy.training.loop import train
from thinc.api import Adam
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from spacy_zh_attn_ner.features.folding import default_folding
from spacy_zh_attn_ner.model.transformer.wordpieces import WordPieceEncoder
from spacy_zh_attn_ner.nn import contextual
from spacy_zh_attn_ner.util import errors
from spacy_zh_attn_ner.util.errors import SetupError

UPSTREAM = "components.transformer.model"
UNPUNCTUATED = "今天天气很好李雷去上海"


@pytest.fixture(scope="module")
def bert(tiny_encoder):
    nlp = build("bert", tiny_encoder)
    shifted = [(start + 6, end + 6, label) for start, end, label in TINY_CORPUS[0][1]]
    repeated = [(s + 11 * i, e + 11 * i, label) for i in range(50) for s, e, label in shifted]
    return teach(nlp, examples_of(nlp, [*TINY_CORPUS, (UNPUNCTUATED * 50, repeated)]), 80)


def shim_of(nlp):
    return nlp.get_pipe("transformer").model.layers[0].shims[0]


def vectors_of(nlp, text):
    return nlp.get_pipe("transformer")(nlp.make_doc(text))._.trf_data.tensors[0][0]


def test_each_character_takes_its_pieces_vector_and_a_blank_takes_none(bert):
    shim = shim_of(bert)
    tokens = ["[CLS]", "去", "i", "##phone", "pro", "京", "[SEP]"]
    ids = torch.tensor([[shim.wordpieces.tokenizer.token_to_id(token) for token in tokens]])
    pieces = shim._model.project(shim._model.encoder(ids).last_hidden_state)[0].detach()
    pieces[0] = 0
    expected = pieces[[0, 1, 2, 3, 3, 3, 3, 3, 0, 4, 4, 4, 0, 5]]
    np.testing.assert_allclose(vectors_of(bert, "\u200b去ＩPhone Pro\u3000京"), expected, atol=1e-5)


def test_a_character_spelled_in_bytes_takes_its_last_piece():
    alphabet = ["<s>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    tokenizer = Tokenizer(models.BPE({token: i for i, token in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.add_special_tokens(["<s>"])
    tokenizer.post_processor = processors.TemplateProcessing("$A <s>", special_tokens=[("<s>", 0)])
    wordpieces = WordPieceEncoder(tokenizer.to_str(), default_folding())
    pieces = wordpieces.read(["北京<s>"])
    assert pieces.rows.tolist() == [9, 2, 5, 6, 7, 8, 9] and 0 not in pieces.ids
    (bucket,) = wordpieces.bucket(pieces, 16, None)
    assert bucket.ids.tolist() == [[*pieces.ids, 0]]


def test_text_far_past_the_encoders_limit_has_no_seams(bert):
    doc = bert(UNPUNCTUATED * 455)
    assert names(doc) == [("李雷", "PER"), ("上海", "LOC")] * 455
    assert spans(doc)[-1] == (len(doc.text) - 2, len(doc.text), "LOC")
    assert doc._.trf_data is None and doc.ents[0].as_doc().text == "李雷"


def test_recomputing_a_long_text_keeps_less_and_gives_the_same_gradient(tiny_encoder, monkeypatch):
    def update(kept_pieces):
        monkeypatch.setattr(contextual, "KEPT_PIECES", kept_pieces)
        nlp, kept = build("bert", tiny_encoder), []
        with torch.autograd.graph.saved_tensors_hooks(lambda t: kept.append(t) or t, lambda t: t):
            nlp.update(examples_of(nlp, [(UNPUNCTUATED * 50, [])]), sgd=False)
        gradients = [p.grad for p in shim_of(nlp)._model.parameters() if p.requires_grad]
        return sum(t.numel() for t in kept), gradients

    (lean, recomputed), (full, plain) = update(100), update(10_000)
    assert lean < full / 2
    torch.testing.assert_close(recomputed, plain)


def test_threads_and_copies_give_the_same_answers(bert, tmp_path):
    texts = [text for text, _ in TINY_CORPUS] * 10
    with ThreadPoolExecutor(4) as pool:
        assert_same_answers(pool.map(bert, texts), bert.pipe(texts))
    bert.to_disk(tmp_path)
    copy = pickle.loads(pickle.dumps(spacy.load(tmp_path)))
    assert_same_answers(copy.pipe(texts), bert.pipe(texts))


@pytest.mark.slow
def test_two_processes_give_the_same_answers(bert):
    texts = [text for text, _ in TINY_CORPUS] * 10
    assert_same_answers(bert.pipe(texts, n_process=2, batch_size=8), bert.pipe(texts))


def test_the_encoder_learns_at_its_own_rate_above_its_frozen_layers(tiny_encoder):
    nlp = build("bert", tiny_encoder, **{f"{UPSTREAM}.rate": 0.1})
    module = shim_of(nlp)._model
    before = {name: weight.clone() for name, weight in module.named_parameters()}
    nlp.update(examples_of(nlp), sgd=False)
    nlp.get_pipe("transformer").finish_update(Adam(0.01, L2=0.0))
    step = {n: (w - before[n]).abs().max().item() for n, w in module.named_parameters()}
    assert step["project.bias"] == pytest.approx(0.01, rel=0.01)
    assert step["encoder.encoder.layer.1.output.dense.bias"] == pytest.approx(0.001, rel=0.01)
    assert not any(size for name, size in step.items() if "layer.0" in name or "embed" in name)


@pytest.mark.parametrize(("kind", "dtype"), [("roberta", torch.float32), ("bert", torch.float16)])
def test_other_checkpoints_work_and_are_not_needed_again(tmp_path, kind, dtype):
    nlp = build("bert", write_encoder(tmp_path / "encoder", kind, dtype))
    teach(nlp, examples_of(nlp)).to_disk(tmp_path / "model")
    (tmp_path / "encoder").rename(tmp_path / "gone")
    loaded = spacy.load(tmp_path / "model")
    assert spans(loaded("李雷去上海")) == TINY_CORPUS[0][1]
    assert_same_answers([loaded(UNPUNCTUATED * 20)], [nlp(UNPUNCTUATED * 20)])


def test_spacy_train_runs_it_whole_or_on_a_frozen_transformer(tiny_encoder, tmp_path):
    corpus = str(write_corpus(tmp_path / "corpus.spacy"))
    settings = {"paths.train": corpus, "paths.dev": corpus, "training.max_steps": 60}
    config = configure("bert", tiny_encoder, **settings)
    config["training"]["optimizer"]["learn_rate"]["peak"] = 0.02
    nlp, _ = train(init_nlp(config), None)
    assert spans(nlp("李雷去上海")) == TINY_CORPUS[0][1]

    nlp.to_disk(tmp_path / "first")
    config["components"]["transformer"] = {"source": str(tmp_path / "first")}
    for role in ("frozen_components", "annotating_components"):
        config["training"][role] = ["transformer"]
    second, _ = train(init_nlp(config), None)
    assert spans(second("李雷去上海")) == TINY_CORPUS[0][1]
    np.testing.assert_array_equal(vectors_of(second, "上海"), vectors_of(nlp, "上海"))


def test_spacys_own_components_can_share_the_transformer(tiny_encoder):
    nlp = build("bert", tiny_encoder)
    listener = {
        "@architectures": "spacy-transformers.TransformerListener.v1",
        "pooling": {"@layers": "reduce_mean.v1"},
    }
    model = {"@architectures": "spacy.Tagger.v2", "tok2vec": listener}
    nlp.add_pipe("tagger", before="doc_cleaner", config={"model": model})

    def words():
        return Doc(nlp.vocab, words=["李雷", "去", "上海"], spaces=[False, True, False])

    gold = {"tags": ["N", "V", "N"], "entities": ["U-PER", "O", "U-LOC"]}
    examples = [Example.from_dict(words(), gold)]
    nlp.initialize(lambda: examples)
    doc = teach(nlp, examples)(words())
    assert [token.tag_ for token in doc] == gold["tags"]
    assert names(doc) == [("李雷", "PER"), ("上海", "LOC")]


@pytest.mark.parametrize("texts", [["", ""], [" ", "😀"]])
def test_a_batch_with_nothing_to_read(bert, texts):
    assert [doc.ents for doc in bert.pipe(texts)] == [(), ()]
    assert bert.update(examples_of(bert, [(t, []) for t in texts]), sgd=False)["zh_attn_ner"] == 0


def test_without_its_transformer_it_fails_instead_of_finding_nothing(bert):
    with pytest.raises(ValueError, match="must run before it"):
        bert("李雷去上海", disable=["transformer"])


def test_entities_cannot_be_swapped_behind_the_transformer(tiny_encoder):
    with pytest.raises(ValueError, match="swap_rate must be 0"):
        build("bert", tiny_encoder, **{"components.zh_attn_ner.swap_rate": 0.5})


def test_an_unreadable_encoder_says_how_to_name_another(tmp_path):
    with pytest.raises(SetupError, match=r"(?s)Cannot read the encoder.*paths\.encoder"):
        build("bert", tmp_path)


def test_an_encoder_without_its_tokenizer_is_refused(tmp_path):
    for path in write_encoder(tmp_path).glob("token*"):
        path.unlink()
    with pytest.raises(SetupError, match="tokenizer is missing"):
        build("bert", tmp_path)


def test_an_encoder_whose_layers_share_weights_still_learns(tmp_path):
    weights = shim_of(build("bert", write_encoder(tmp_path, "albert")))._model.named_parameters()
    learns = [weight.requires_grad for name, weight in weights if "albert_layers" in name]
    assert learns and all(learns)


def test_an_encoder_with_no_limit_takes_the_configs_window(tiny_encoder):
    shim = shim_of(build("bert", tiny_encoder))
    assert shim.window == 62
    shim._model.encoder.config.max_position_embeddings = -1  # As XLNet's.
    shim._build(shim._model.encoder, shim.wordpieces)
    assert shim.window == 256


def test_without_the_extra_it_says_what_to_install(tiny_encoder, monkeypatch):
    monkeypatch.setattr(errors, "find_spec", lambda name: None)
    with pytest.raises(SetupError, match=r"needs spacy-transformers.*\[transformers\]"):
        build("bert", tiny_encoder)


def test_an_encoder_keeps_its_lower_layers_and_takes_another_dropout(tiny_encoder):
    nlp = build("bert", tiny_encoder, **{f"{UPSTREAM}.layers": 1, f"{UPSTREAM}.dropout": 0.0})
    copy = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    encoder = shim_of(copy)._model.encoder
    assert len(encoder.encoder.layer) == 1
    assert {each.p for each in encoder.modules() if isinstance(each, torch.nn.Dropout)} == {0}
    with pytest.raises(SetupError, match="has 2 layers"):
        build("bert", tiny_encoder, **{f"{UPSTREAM}.layers": 3})

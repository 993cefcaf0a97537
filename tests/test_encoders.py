"""The contract that every config keeps, and the attention equations against plain loops."""

import pytest
import spacy
import torch
from helpers import CONFIGS, ROOT, TINY_CORPUS, examples_of, network_of, spans, teach
from spacy.util import load_config, load_model_from_config
from thinc.api import fix_random_seed

from spacy_zh_attn_ner.factory import DEFAULT_MODEL
from spacy_zh_attn_ner.nn.attention import GatedAttention, NarrowGatedAttention
from spacy_zh_attn_ner.nn.recurrent import BiLSTM


@pytest.fixture(autouse=True)
def seeded():
    fix_random_seed(0)


@pytest.fixture(params=CONFIGS, ids=lambda path: path.stem)
def configured(request):
    config = load_config(request.param, overrides={"paths.vectors": "none"})
    nlp = load_model_from_config(config, auto_fill=True)
    nlp.initialize(lambda: examples_of(nlp))
    return nlp


def test_padding_and_neighbours_change_nothing(configured):
    network = network_of(configured)
    x = torch.randn(3, 9, network.embed.width)
    lengths = [9, 4, 1]
    together = network.encoder(x, torch.arange(9) < torch.tensor(lengths)[:, None])
    assert together.shape == (3, 9, network.encoder.width)
    for row, length in enumerate(lengths):
        alone = network.encoder(x[row : row + 1, :length], torch.ones(1, length, dtype=torch.bool))
        torch.testing.assert_close(together[row, :length], alone[0])


def test_every_parameter_gets_a_gradient(configured):
    configured.update(examples_of(configured, [*TINY_CORPUS, ("你 好", [])]), sgd=False)
    assert [name for name, p in network_of(configured).named_parameters() if not p.grad.any()] == []


def test_it_overfits_a_tiny_corpus_and_reloads(configured, tmp_path):
    teach(configured, examples_of(configured)).to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    assert [(text, spans(loaded(text))) for text, _ in TINY_CORPUS] == TINY_CORPUS


def test_the_factory_default_is_the_default_config():
    config = load_config(ROOT / "configs/default.cfg")
    assert config["components"]["zh_attn_ner"]["model"] == DEFAULT_MODEL


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"window": 2}, "window must be from 16 to 4096"),
        ({"encoder": {"heads": 7}}, "heads must divide"),
    ],
)
def test_a_bad_setting_is_refused_with_what_is_permitted(model, message):
    nlp = spacy.blank("zh")
    with pytest.raises(ValueError, match=message):
        nlp.add_pipe("zh_attn_ner", config={"model": model})
        nlp.initialize()


def test_bilstm_equals_torchs_bidirectional_lstm():
    ours, theirs = BiLSTM(3, 4), torch.nn.LSTM(3, 4, bidirectional=True, batch_first=True)
    leftward = {f"{name}_reverse": w for name, w in ours.leftward.state_dict().items()}
    theirs.load_state_dict(ours.rightward.state_dict() | leftward)
    x = torch.randn(2, 5, 3)
    torch.testing.assert_close(ours(x, torch.ones(2, 5, dtype=torch.bool)), theirs(x)[0])


def naive_attention(module, h):
    query, key, value = module.project(h).chunk(3, dim=1)
    y = torch.zeros_like(value)
    for head in torch.arange(value.shape[1]).chunk(module.heads):
        for t in range(len(h)):
            scores = torch.stack([query[t, head] @ k[head] for k in key]) / len(head) ** 0.5
            y[t, head] = scores.softmax(0) @ value[:, head]
    return y


def test_gated_attention_follows_its_equations():
    h, mask = torch.randn(5, 8), torch.ones(1, 5, dtype=torch.bool)
    paper, narrow = GatedAttention(8, heads=4), NarrowGatedAttention(8, 4, heads=2)
    g = paper.gate(h).sigmoid()
    expected = g * h + (1 - g) * naive_attention(paper.attend, h)
    torch.testing.assert_close(paper(h[None], mask)[0], expected)
    expected = torch.cat([h, narrow.gate(h).sigmoid() * naive_attention(narrow.attend, h)], dim=1)
    torch.testing.assert_close(narrow(h[None], mask)[0], expected)

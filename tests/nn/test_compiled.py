"""The compiled loops, each against torch or numpy."""

import numpy as np
import pytest
import torch

from spacy_zh_attn_ner.features import windows
from spacy_zh_attn_ner.model.tags import legal_transitions
from spacy_zh_attn_ner.nn import encoders
from spacy_zh_attn_ner.nn.compiled.matmul import INPUT_SCALE, matmul, pad_blocks, quantize
from spacy_zh_attn_ner.nn.compiled.network import CompiledNetwork
from spacy_zh_attn_ner.nn.crf import Transitions
from spacy_zh_attn_ner.nn.embed import Embed, EmbedConfig
from spacy_zh_attn_ner.nn.network import Network
from spacy_zh_attn_ner.nn.span_head import SpanHead

ROWS = {"char": 50, "place": 17, "gap": 3, "gazetteer": 0}
ENCODERS = {
    "one unit": lambda parts: encoders.compact(parts, hidden=1, attention_width=1, heads=1),
    "odd sizes": lambda parts: encoders.compact(parts, hidden=21, attention_width=51, heads=3),
    "default": lambda parts: encoders.compact(parts, hidden=96, attention_width=32, heads=2),
    "ensemble": lambda p: encoders.compact(p, hidden=8, attention_width=4, heads=2, members=3),
    "no attention": lambda parts: encoders.self_attn(parts, hidden=20, heads=0),
    "attention in torch": lambda parts: encoders.self_attn(parts, hidden=20, heads=2),
}


@pytest.mark.parametrize("hidden", [1, 7, 96, 600])
@pytest.mark.parametrize("spread", [0.0, 0.1, 300.0])
def test_integer_products_are_the_floats_and_never_overflow(hidden, spread):
    rng = np.random.default_rng(hidden)
    weights = rng.normal(0, spread, (4 * hidden, hidden)).astype(np.float32)
    weights = pad_blocks(pad_blocks(weights).T).T
    states = np.vstack([rng.uniform(-1, 1, (5, weights.shape[1])), np.sign(weights[0])])
    tiles, scales, _ = quantize(weights, weights[:, 0])
    sums = np.empty((len(states), len(scales)), np.int32)
    matmul(np.rint(states * INPUT_SCALE).astype(np.int16).view(np.int32), tiles, sums)
    error = np.abs(sums * scales - states @ weights.T)
    assert (error <= 2e-4 * np.abs(weights).sum(axis=1)).all()


def random_case(name, gain):
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    embed = Embed(EmbedConfig({"char": 12, "place": 5}, 0, 0, 0), ROWS, {}, 0)
    encoder = ENCODERS[name](embed.parts)
    transitions = Transitions(torch.from_numpy(legal_transitions(21)))
    network = Network(embed, encoder, transitions, SpanHead(17, encoder.width, 6, 3), None, True)
    embed.learned["char"].data *= gain
    lengths = [1, 2, 15, 16, 17, 33, 150, *rng.integers(1, 40, 12)]
    ends = np.cumsum([length + 1 for length in lengths])
    table = windows.longest_first(windows.cover(zip(ends - lengths, ends, strict=True), 64))
    ids = {name: rng.integers(ROWS[name], size=ends[-1] + 1) for name in embed.features}
    return network.eval(), ids, table


@pytest.mark.parametrize("name", ENCODERS)
@pytest.mark.parametrize("gain", [1, 100])
def test_the_compiled_network_gives_the_outputs_of_torch(name, gain):
    network, ids, table = random_case(name, gain)
    tensors = {name: torch.from_numpy(values) for name, values in ids.items()}
    buckets = [map(torch.from_numpy, each) for each in windows.bucket(table, None)]
    with torch.no_grad():
        *expected, expected_states = network(tensors, buckets, None, False)
    *found, states = CompiledNetwork(network, is_masked=False)(ids, table)
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=0)
    # The line breaks between windows have no state.
    read = np.concatenate([np.arange(start, end) for start, end, *_ in table])
    torch.testing.assert_close(states[read], expected_states[read], atol=2e-4 * gain, rtol=0)


def test_a_window_gets_the_same_bits_alone_as_among_others():
    network, ids, table = random_case("default", 1)
    compiled = CompiledNetwork(network, is_masked=False)
    together = compiled(ids, table)[0][0]
    for index, (*_, start, end) in enumerate(table):
        assert compiled(ids, table[index : index + 1])[0][0][start:end].equal(together[start:end])

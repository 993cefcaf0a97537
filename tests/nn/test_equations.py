"""Each layer's equations, against plain loops."""

import math

import pytest
import torch
from torch.testing import assert_close

from spacy_zh_attn_ner.nn import encoders
from spacy_zh_attn_ner.nn.attention import GatedAttention, NarrowGatedAttention
from spacy_zh_attn_ner.nn.positions import FadingSinusoids, Sinusoids
from spacy_zh_attn_ner.nn.recurrent import BiLSTM

LENGTH = 6
ONE_BLOCK = {"layers": 1, "heads": 2, "head_width": 6, "dropout": 0.5}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def run(layer, x):
    return layer.eval()(x[None], torch.ones(1, len(x), dtype=torch.bool))[0]


def naive_attention(module, h):
    query, key, value = module.project(h).chunk(3, dim=1)
    y = torch.zeros_like(value)
    for head in torch.arange(value.shape[1]).chunk(module.heads):
        for t in range(len(h)):
            scores = torch.stack([query[t, head] @ k[head] for k in key]) / len(head) ** 0.5
            y[t, head] = scores.softmax(0) @ value[:, head]
    return y


def naive_conv(module, x, dilation):
    y = module.conv.bias.repeat(len(x), 1)
    for t in range(len(x)):
        for tap, source in enumerate((t - dilation, t, t + dilation)):
            if 0 <= source < len(x):
                y[t] += module.conv.weight[:, :, tap] @ x[source]
    return y


def naive_sinusoids(distance, width, fading=False):
    half = width // 2
    angles = [distance * 10000 ** (-i / (half - 1)) for i in range(half)]
    sines = [math.sin(a) * (1 - abs(math.tanh(a)) if fading else 1) for a in angles]
    return torch.tensor(sines + [math.cos(a) for a in angles])


def naive_bigrams(module, x):
    following = [*x[1:], torch.zeros(x.shape[1])]
    pairs = [torch.cat(pair) for pair in zip(x, following, strict=True)]
    return module.layers[1].linear(torch.stack(pairs))


def naive_block(block, x, attended):
    x = block.attended_norm(x + attended)
    return block.output_norm(x + block.narrow(block.widen(x).relu()))


def test_bilstm_equals_torchs_bidirectional_lstm():
    ours, theirs = BiLSTM(3, 4), torch.nn.LSTM(3, 4, bidirectional=True)
    leftward = {f"{name}_reverse": w for name, w in ours.leftward.state_dict().items()}
    theirs.load_state_dict(ours.rightward.state_dict() | leftward)
    x = torch.randn(LENGTH, 3)
    assert_close(run(ours, x), theirs(x)[0])


def test_gated_attention():
    h = torch.randn(LENGTH, 8)
    paper, narrow = GatedAttention(8, heads=4), NarrowGatedAttention(8, 4, heads=2)
    g = paper.gate(h).sigmoid()
    assert_close(run(paper, h), g * h + (1 - g) * naive_attention(paper.attend, h))
    gated = narrow.gate(h).sigmoid() * naive_attention(narrow.attend, h)
    assert_close(run(narrow, h), torch.cat([h, gated], dim=1))


def test_att_bilstm():
    lstm, pooling = (model := encoders.att_bilstm({"char": 5}, hidden=4, attention=True)).layers
    x = torch.randn(LENGTH, 5)
    h = run(lstm, x)
    alpha = torch.stack([pooling.score.weight[0] @ state.tanh() for state in h]).softmax(0)
    summary = sum(weight * state for weight, state in zip(alpha, h, strict=True)).tanh()
    joined = torch.stack([torch.cat([state, summary, state * summary]) for state in h])
    assert_close(run(model, x), pooling.join(joined).relu())


@pytest.mark.parametrize("residual", [False, True])
def test_mfpn(residual):
    parts = {"char": 5, "place": 2, "word": 3}
    settings = {"chars": True, "words": True, "pos": False, "residual": residual}
    model = encoders.mfpn(parts, hidden=4, heads=2, **settings)
    branches, highway = model.layers
    (read_chars, convs), (placed, attention) = (branch.layers for branch in branches.layers)
    chars, places, words = (torch.randn(LENGTH, width) for width in parts.values())

    h = run(read_chars.layers[1], chars)
    a, d = naive_conv(convs.near, h, 1), naive_conv(convs.far, h, 2)
    o = d.sigmoid() * a + (1 - d.sigmoid()) * h
    g = torch.cat([run(placed.layers[0].layers[1], words), places], dim=1)
    c = g + naive_attention(attention.layer, g) if residual else naive_attention(attention, g)
    f = torch.cat([o, c], dim=1)
    t = highway.gate(f).sigmoid()
    expected = t * highway.transform(f).relu() + (1 - t) * f
    assert_close(run(model, torch.cat([chars, places, words], dim=1)), expected)


@pytest.mark.parametrize(("rule", "m"), [(Sinusoids, 1.0), (FadingSinusoids, 0.5)])
def test_tener_and_c_ada(rule, m):
    model = encoders.tener({"char": 5}, rule=rule, temperature=m, **ONE_BLOCK)
    project, block = model.layers
    u, v = (torch.nn.init.normal_(weight)[:, 0] for weight in (block.attend.u, block.attend.v))
    x = torch.randn(LENGTH, 5)

    h = naive_bigrams(project, x)
    query, value = block.attend.project(h).chunk(2, dim=1)
    y = torch.zeros_like(h)
    for n, head in enumerate(torch.arange(12).chunk(2)):
        for t, q in enumerate(query[:, head]):
            r = [naive_sinusoids(t - j, 6, rule is FadingSinusoids) for j in range(LENGTH)]
            scores = [(q + u[n]) @ h[j, head] + (q + v[n]) @ r[j] for j in range(LENGTH)]
            y[t, head] = (torch.stack(scores) / m).softmax(0) @ value[:, head]
    assert_close(run(model, x), naive_block(block, h, y))


def test_the_fading_sine_is_odd_and_peaks_where_the_paper_says():
    g, x = FadingSinusoids(4).direction, torch.linspace(0, 20, 20_001)
    assert_close(g(-x), -g(x))
    assert g(torch.tensor(1.0)).item() == pytest.approx(0.2006, abs=1e-4)
    assert g(x).max().item() == pytest.approx(0.2616, abs=1e-4)
    assert x[g(x).argmax()].item() == pytest.approx(0.581, abs=2e-3)


def test_the_plain_transformer():
    model = encoders.tener({"char": 5}, rule=None, temperature=1.0, **ONE_BLOCK)
    project, _, block = model.layers
    x = torch.randn(LENGTH, 5)
    h = naive_bigrams(project, x) + torch.stack([naive_sinusoids(t, 12) for t in range(LENGTH)])
    assert_close(run(model, x), naive_block(block, h, naive_attention(block.attend, h)))


def test_id_cnn():
    model = encoders.id_cnn({"char": 5}, width=4, repeats=2)
    project, stack = model.layers
    x = torch.randn(LENGTH, 5)
    h = naive_bigrams(project, x)
    for conv, dilation in [*zip(stack.convs, (1, 1, 2), strict=True)] * 2:
        h = naive_conv(conv, h, dilation).relu()
    assert_close(run(model, x), h)

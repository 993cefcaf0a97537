"""The CRF against an enumeration of every path."""

import itertools
import re

import numpy as np
import pytest
import torch

from spacy_zh_attn_ner.model import tags
from spacy_zh_attn_ner.nn import crf, scan
from spacy_zh_attn_ner.nn.crf import ChainCRF, Transitions
from spacy_zh_attn_ner.util.jit import compiled

LETTERS = "OBIESbies"  # Two labels.
WELL_FORMED = re.compile("(O|S|s|BI*E|bi*e)*")
on_both_devices = pytest.mark.parametrize("method", [crf, scan], ids=["cpu", "gpu"])


def random_case(seed, inside_bonus=0.0, dtype=torch.float32):
    """Up to five free positions, between the two that close every chain."""
    rng = np.random.default_rng(seed)
    length = int(rng.integers(1, 6)) + 2
    emissions = torch.tensor(rng.normal(0, 2, (length, len(LETTERS))), dtype=dtype)
    emissions[:, [2, 6]] += inside_bonus
    module = Transitions(torch.from_numpy(tags.legal_transitions(len(LETTERS))))
    module.scores.data = torch.tensor(rng.normal(0, 1, module.scores.shape), dtype=torch.float32)
    allowed = rng.random(emissions.shape) < 0.8
    allowed[[0, -1]] = False
    allowed[:, 0] = True
    return emissions, module().detach(), allowed


def enumerate_paths(emissions, transitions, allowed):
    """Every well-formed path within the mask, and its probability."""
    choices = itertools.product(*(np.flatnonzero(row) for row in allowed))
    paths = np.array([p for p in choices if WELL_FORMED.fullmatch("".join(LETTERS[t] for t in p))])
    scores = emissions.double()[np.arange(len(allowed)), paths].sum(dim=1)
    return paths, scores + transitions.double()[paths[:, :-1], paths[:, 1:]].sum(dim=1)


@pytest.mark.parametrize("inside_bonus", [0.0, 100.0])
@pytest.mark.parametrize("seed", range(20))
def test_best_path_and_span_marginals_equal_brute_force(seed, inside_bonus):
    case = random_case(seed, inside_bonus)
    paths, scores = enumerate_paths(*case)
    chain = ChainCRF(*case)
    best = chain.best_path()
    assert best.tolist() == paths[scores.argmax()].tolist()

    firsts, lasts = np.triu_indices(len(best))
    expected = [
        scores.softmax(0)[(paths == best)[:, first : last + 1].all(axis=1)].sum().item()
        for first, last in zip(firsts, lasts, strict=True)
    ]
    assert chain.span_marginals(best, firsts, lasts) == pytest.approx(expected, abs=1e-6)


@on_both_devices
@pytest.mark.parametrize("seed", range(12))
def test_loss_and_gradients_equal_brute_force(method, seed):
    emissions, transitions, gold = random_case(seed)
    everything = np.ones_like(gold)
    everything[[0, -1], 1:] = False
    loss, gradients = method.negative_log_likelihood(emissions, transitions, everything, gold)
    inputs = emissions.requires_grad_(), transitions.requires_grad_()
    total, right = (enumerate_paths(*inputs, mask)[1].logsumexp(0) for mask in (everything, gold))
    assert float(loss) == pytest.approx((total - right).item(), abs=1e-6)
    for actual, expected in zip(gradients, torch.autograd.grad(total - right, inputs), strict=True):
        torch.testing.assert_close(actual.float(), expected)


def test_confidence_does_not_decay_along_a_long_chain():
    emissions, transitions, allowed = random_case(3)
    repeats = 30_000
    chain = ChainCRF(emissions.repeat(repeats, 1) + 20, transitions, np.tile(allowed, (repeats, 1)))
    path = chain.best_path()
    marginals = chain.span_marginals(path, *tags.to_spans(path)[:2]).reshape(repeats, -1)
    assert 0 < marginals[0].min() < 0.99
    assert np.abs(marginals - marginals[0]).max() < 1e-9


@on_both_devices
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_emissions_give_a_finite_loss_over_500_steps(method, dtype):
    _, transitions, _ = random_case(0)
    emissions = (torch.randn(500, 9, generator=torch.Generator().manual_seed(0)) * 60).to(dtype)
    ends = np.isin(np.arange(500), [0, 499])
    masks = tags.allow(9, ends), tags.allow_gold(9, [(5, 400, [1])], np.zeros(500, bool))
    loss, gradients = method.negative_log_likelihood(emissions, transitions, *masks)
    exact, _ = crf.negative_log_likelihood(emissions.float(), transitions, *masks)
    assert 0 < exact < np.inf and float(loss) == pytest.approx(exact)
    assert all(gradient.isfinite().all() for gradient in gradients)


def test_the_kernels_compile_where_no_cache_can_be_written():
    namespace = {}
    exec("def double(x): return 2 * x", namespace)  # With no file, numba finds no cache folder.
    assert compiled(namespace["double"])(21) == 42


def test_a_mask_of_the_wrong_shape_is_refused_with_both_sizes():
    with pytest.raises(ValueError, match=r"\(4, 9\).*\(3, 9\)"):
        ChainCRF(torch.zeros(4, 9), torch.zeros(9, 9), np.ones((3, 9), bool))


@pytest.mark.parametrize("seed", range(5))
def test_passing_over_unlikely_tags_changes_nothing_with_many_labels(seed):
    rng, n_tags = np.random.default_rng(seed), tags.count_tags(20)
    emissions = torch.tensor(rng.normal(0, 15, (30, n_tags)), dtype=torch.float32)
    legal = torch.from_numpy(tags.legal_transitions(n_tags))
    transitions = torch.tensor(rng.normal(0, 3, legal.shape)).float().masked_fill(~legal, -np.inf)
    allowed = tags.allow(n_tags, np.isin(np.arange(30), [0, 29]))
    gold = allowed & (rng.random(allowed.shape) < 0.3)
    gold[:, 0] = True
    (loss, gradients), (exact, expected) = (
        each.negative_log_likelihood(emissions, transitions, allowed, gold) for each in (crf, scan)
    )
    assert loss == pytest.approx(float(exact), abs=1e-5)
    torch.testing.assert_close(gradients, expected, atol=1e-5, rtol=0)
    scores = emissions.double().masked_fill(~torch.from_numpy(allowed), -np.inf)
    best = scores[0]
    for row in scores[1:]:
        best = (best[:, None] + transitions).amax(dim=0) + row
    path = ChainCRF(emissions, transitions, allowed).best_path()
    own = scores[np.arange(30), path].sum() + transitions[path[:-1], path[1:]].double().sum()
    assert float(own) == pytest.approx(float(best.max()))


def test_what_is_left_out_does_not_add_up_along_one_long_line():
    generator, n_tags, length = torch.Generator().manual_seed(0), 161, 5000
    emissions = torch.randn(length, n_tags, generator=generator) - 17
    emissions[:, 0] = 0
    transitions = torch.randn(n_tags, n_tags, generator=generator) / 4
    transitions[:, 1:] += 1
    transitions[~torch.from_numpy(tags.legal_transitions(n_tags))] = -torch.inf
    allowed = np.ones((length, n_tags), dtype=bool)
    allowed[[0, -1], 1:] = False
    totals = ChainCRF(emissions, transitions, allowed).expectations().tags.sum(dim=1)
    assert (totals - 1).abs().max() < 1e-4

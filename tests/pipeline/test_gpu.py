"""The GPU path. What needs no card runs everywhere, and the rest is skipped without one."""

import numpy as np
import pytest
import spacy
import torch
from helpers import (
    ROOT,
    TINY_CORPUS,
    examples_of,
    network_of,
    python,
    sentiment_examples,
    spans,
    teach,
)
from models import MODELS, build
from thinc.compat import has_cupy_gpu, has_torch_cuda_gpu
from typer.testing import CliRunner

from spacy_zh_attn_ner.__main__ import app
from spacy_zh_attn_ner.doc.gold import read_gold
from spacy_zh_attn_ner.nn import scan
from spacy_zh_attn_ner.training.loss import Targets, sentiment_loss
from spacy_zh_attn_ner.util import gpu

needs_gpu = pytest.mark.skipif(
    not (has_cupy_gpu and has_torch_cuda_gpu), reason="no GPU or no CuPy"
)


@pytest.mark.parametrize("name", [name for name in MODELS if "bert" not in name])
def test_the_loss_and_its_gradients_never_leave_the_device(name):
    """Tensors on torch's meta device have no values, so any trip to the host raises."""
    nlp = build(name, None)
    pipe, examples = nlp.get_pipe("zh_attn_ner"), sentiment_examples(nlp)
    pipe.initialize(lambda: examples)
    network = network_of(nlp).to("meta")
    docs = [example.predicted for example in examples]
    batch = pipe.shim.preprocess(docs, [doc.text for doc in docs])
    scores, backprop = pipe.model.begin_update(batch)
    golds = list(map(read_gold, examples))
    loss, gradients = Targets(batch.packed, golds, pipe.scheme).loss(scores)
    backprop(gradients)
    if network.masked:
        scores, backprop = pipe.model.begin_update(batch._replace(is_masked=True))
        backprop(sentiment_loss(scores, golds, pipe.scheme)[1])
    # A pass reaches only one member of an ensemble.
    reached = [w for n, w in network.named_parameters() if "members" not in n or w.grad is not None]
    assert loss.is_meta and all(weight.grad.is_meta for weight in reached)


def test_only_a_doc_too_large_for_the_device_goes_to_the_host():
    assert scan.suits(torch.empty(10_000, 41, device="meta"))
    assert not scan.suits(torch.empty(10_000, 201, device="meta"))


@pytest.mark.parametrize(
    ("is_built", "cards", "message"),
    [
        (False, 0, "CUDA build of torch"),
        (True, 0, "no GPU 0"),
        (True, 1, 'pip install "cupy-cuda13x[ctk]"'),
    ],
)
def test_asking_for_a_gpu_says_what_is_missing(monkeypatch, is_built, cards, message):
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: is_built)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: cards)
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(gpu, "has_cupy", False)
    result = CliRunner().invoke(app, ["project", "evaluate", "a", "b", "c", "--gpu-id", "0"])
    assert result.exit_code == 1 and message in result.output


@needs_gpu
@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("order", [("gpu", "cpu"), ("cpu", "gpu")])
def test_a_model_moves_between_gpu_and_cpu(name, order, tiny_encoder, tmp_path, request):
    request.addfinalizer(spacy.require_cpu)
    first, second = ({"gpu": spacy.require_gpu, "cpu": spacy.require_cpu}[each] for each in order)
    texts = [text for text, _ in TINY_CORPUS]
    first()
    nlp = build(name, tiny_encoder)
    teach(nlp, examples_of(nlp), 60).to_disk(tmp_path)
    assert network_of(nlp).emit.weight.is_cuda == (order[0] == "gpu")
    before = [ent._.confidence for doc in nlp.pipe(texts) for ent in doc.ents]
    second()
    docs = list(spacy.load(tmp_path).pipe(texts))
    assert [(doc.text, spans(doc)) for doc in docs] == TINY_CORPUS
    after = [ent._.confidence for doc in docs for ent in doc.ents]
    np.testing.assert_allclose(after, before, atol=1e-3)


@pytest.mark.slow
def test_the_benchmark_runs_on_the_cpu_and_then_writes_nothing():
    page = (ROOT / "docs/benchmarks.md").read_bytes()
    options = "--gpu-id", -1, "--steps", 25, "--texts", 20, "--only", "default"
    header, *rows = python("benchmarks/gpu.py", *options, cwd=ROOT).stdout.splitlines()
    assert header.startswith("Model | Training")
    assert [row.split(" | ")[0] for row in rows] == ["`ner`", "`default`"]
    shared, found = map(int, rows[1].split(" | ")[-1].split(" of "))
    assert shared == found > 0
    assert (ROOT / "docs/benchmarks.md").read_bytes() == page

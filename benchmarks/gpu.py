"""Check and time every config on a GPU, and write the GPU's table in docs/benchmarks.md.

Run it in a checkout: python benchmarks/gpu.py
It needs no network. With --gpu-id -1 it does the same work on the CPU, and only prints.
"""

import argparse
import platform
import time
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import peer
import prediction
import pytest
import spacy
import torch
from rows import PEER
from spacy.language import Language
from spacy.training import Example
from spacy.training.batchers import minibatch_by_words
from spacy.util import load_config, load_model_from_config
from table import Cells, write_table, write_text
from thinc.api import Config, fix_random_seed

from spacy_zh_attn_ner.cli.device import use_device
from spacy_zh_attn_ner.corpus import convert
from spacy_zh_attn_ner.doc.gold import entities_of
from spacy_zh_attn_ner.training.corpus import make_corpus

TESTS = "tests/pipeline/test_gpu.py"
WRITTEN = Path("assets/written")
CONFIGS = [path.stem for path in sorted(Path("configs").glob("*.cfg"))]
BATCH_CHARACTERS = 3000
#: The CPU is slow with `bert`, so few texts are annotated on both devices.
COMPARED_TEXTS = 100
SINGLE_CALLS = 100


class Workload(NamedTuple):
    corpus: Path
    #: Texts that training does not see.
    texts: list[str]
    steps: int
    gpu_id: int


class Result(NamedTuple):
    #: Characters a second.
    training: float
    piping: float
    call_seconds: float
    #: The entities that both devices found, and those that either did.
    shared: int
    found: int


def write_corpus(folder: Path, limit: int | None) -> Path:
    files = sorted(WRITTEN.glob("texts/*.txt"))
    lines = sorted((line for path in files for line in path.read_bytes().splitlines()), key=len)
    source, target = folder / "train.txt", folder / "train.spacy"
    source.write_bytes(b"\n".join(lines[:: len(lines) // limit if limit else 1]))
    convert(source, target, "inline")
    return target


def write_random_bert(folder: Path, texts: Sequence[str]) -> None:
    """An encoder of `bert-base-chinese`'s size, which costs the same and needs no download."""
    from transformers import BertConfig, BertModel, BertTokenizer

    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set("".join(texts)))]
    BertTokenizer(vocab={token: i for i, token in enumerate(tokens)}).save_pretrained(folder)
    BertModel(BertConfig(vocab_size=21_128)).save_pretrained(folder)


def config_of(name: str, work: Workload, folder: Path) -> Config:
    if name == PEER:
        return peer.make_config()
    overrides = {"paths.vectors": "none"}
    if name == "bert":
        write_random_bert(folder / "encoder", work.texts)
        overrides["paths.encoder"] = str(folder / "encoder")
    return load_config(f"configs/{name}.cfg", overrides)


def train(nlp: Language, work: Workload) -> float:
    """Trains as `spacy train` does. Returns the characters a second, after a warm-up."""
    examples: list[Example] = list(make_corpus(work.corpus, shuffle=True)(nlp))
    optimizer = nlp.initialize(lambda: examples)
    batches = list(islice(minibatch_by_words(cycle(examples), BATCH_CHARACTERS), work.steps))
    warm_up = len(batches) // 5
    for step, batch in enumerate(batches):
        if step == warm_up:
            start = time.perf_counter()
        nlp.update(batch, sgd=optimizer, drop=0.1)
    if work.gpu_id >= 0:
        torch.cuda.synchronize()
    seconds = time.perf_counter() - start
    return sum(len(example.text) for batch in batches[warm_up:] for example in batch) / seconds


def entities(nlp: Language, texts: Sequence[str]) -> set[tuple]:
    return {(index, *ent) for index, doc in enumerate(nlp.pipe(texts)) for ent in entities_of(doc)}


def measure(name: str, work: Workload, folder: Path) -> Result:
    use_device(work.gpu_id)
    fix_random_seed(0)
    nlp = load_model_from_config(config_of(name, work, folder), auto_fill=True)
    training = train(nlp, work)
    nlp.to_disk(folder / name)
    nlp = spacy.load(folder / name)
    (piping,) = prediction.pipe_rates(nlp, [work.texts], tries_batch_sizes=name == PEER)
    call = median(prediction.call_seconds(nlp, work.texts[:SINGLE_CALLS]))
    on_device = entities(nlp, work.texts[:COMPARED_TEXTS])
    spacy.require_cpu()
    on_cpu = entities(spacy.load(folder / name), work.texts[:COMPARED_TEXTS])
    return Result(training, piping, call, len(on_device & on_cpu), len(on_device | on_cpu))


def table(results: dict[str, Result]) -> Cells:
    yield ["Model", "Training", "`nlp.pipe`", "`nlp(text)`, ms", "Same entities on the CPU"]
    base = results[PEER]
    for name, own in results.items():
        yield [
            f"`{name}`",
            f"{own.training:,.0f} ({own.training / base.training:.2g}x)",
            f"{own.piping:,.0f} ({own.piping / base.piping:.2g}x)",
            f"{1000 * own.call_seconds:.1f} ({base.call_seconds / own.call_seconds:.2g}x)",
            f"{own.shared} of {own.found}",
        ]


def unlabelled_texts() -> Iterator[str]:
    files = sorted(WRITTEN.glob("unlabelled/*.txt"))
    for lines in zip(*(path.read_text("utf-8").splitlines() for path in files), strict=False):
        yield from filter(None, lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu-id", type=int, default=0)
    parser.add_argument("--steps", type=int, default=150)
    parser.add_argument("--texts", type=int, help="the most to train on and to annotate")
    parser.add_argument("--only", nargs="+", choices=CONFIGS, default=CONFIGS)
    options = parser.parse_args()
    use_device(options.gpu_id)
    if options.gpu_id >= 0 and pytest.main(["-q", TESTS]):
        raise SystemExit("The GPU's tests failed.")
    with TemporaryDirectory() as name:
        texts = list(islice(unlabelled_texts(), options.texts))
        corpus = write_corpus(folder := Path(name), options.texts)
        work = Workload(corpus, texts, options.steps, options.gpu_id)
        lines = list(table({each: measure(each, work, folder) for each in [PEER, *options.only]}))
    print(*(" | ".join(line) for line in lines), sep="\n")
    if options.gpu_id >= 0:
        write_table("gpu", lines)
        card, python = torch.cuda.get_device_name(options.gpu_id), platform.python_version()
        versions = ", ".join(f"{each} {version(each)}" for each in ("torch", "transformers"))
        write_text("card", f"Hardware: {card}, with Python {python}, {versions}.\n")


if __name__ == "__main__":
    main()

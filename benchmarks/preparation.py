"""How fast a command starts, a corpus is converted and a model is trained."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import peer
import prediction
from rows import PEER

#: (seconds since the start, dev F1) at each evaluation.
type Curve = list[tuple[float, float]]


class _Reached(Exception):
    pass


def train(name: str, settings: dict[str, Any], output: Path | None, goal: float = 2) -> Curve:
    """Trains until the config's own end, or until dev F1 reaches `goal`."""
    from spacy.training import initialize, loop
    from spacy.util import load_config
    from thinc.api import NumpyOps, set_current_ops

    import spacy_zh_attn_ner.pipeline.recognizer  # noqa: F401

    set_current_ops(NumpyOps(use_blis=False))
    if name == PEER:
        peer.write_config()
        config = load_config(peer.CONFIG, settings | {"paths.vectors": None})
    else:
        config = load_config(f"configs/{name}.cfg", settings)
    start, curve = time.process_time(), []
    nlp = initialize.init_nlp(config)

    def evaluate(*args: Any, unwatched: Any = nlp.evaluate) -> dict[str, Any]:
        scores = unwatched(*args)
        curve.append((time.process_time() - start, scores["ents_f"]))
        if scores["ents_f"] >= goal:
            raise _Reached
        return scores

    nlp.evaluate = evaluate
    if output:
        output.mkdir(parents=True, exist_ok=True)
    with suppress(_Reached):
        loop.train(nlp, output)
    return curve


def time_corpus(settings: dict[str, Any], copies: int) -> tuple[int, float, float, float]:
    """Its characters, and the seconds of our converter, of spaCy's, and of one epoch of ours."""
    from spacy.cli.convert import convert as spacy_convert

    from spacy_zh_attn_ner.corpus import convert

    rows = list(_conll_rows(Path(settings["paths.train"]))) * copies
    with TemporaryDirectory() as folder:
        source, target = Path(folder, "in.conll"), Path(folder, "ours.spacy")
        source.write_text("\n".join(rows), encoding="utf-8")
        start = time.process_time()
        convert(source, target, "conll")
        middle = time.process_time()
        spacy_convert(source, folder, file_type="spacy", converter="ner", n_sents=1, lang="zh")
        end = time.process_time()
        one_epoch = {"paths.train": str(target), "training.max_epochs": 1}
        one_epoch["initialize.after_init.evaluations"] = 1
        epoch, _ = train("default", settings | one_epoch, None)[-1]
    return sum(map(bool, rows)), middle - start, end - middle, epoch


def time_labels(count: int, texts: list[str]) -> tuple[float, float]:
    """The characters a second of `nlp.pipe` and of training, with so many labels."""
    import gpu
    from spacy.tokens import DocBin, Span
    from spacy.util import load_config, load_model_from_config
    from spacy.vocab import Vocab

    docs = list(DocBin().from_disk(peer.corpus_paths("cluener")["paths.train"]).get_docs(Vocab()))
    known = sorted({ent.label_ for doc in docs for ent in doc.ents})
    for doc in docs:
        numbers = (known.index(e.label_) * 10 + ord(e.text[-1]) % 10 for e in doc.ents)
        pairs = zip(doc.ents, numbers, strict=True)
        doc.ents = [Span(doc, e.start, e.end, f"L{n * count // 100}") for e, n in pairs]
    nlp = load_model_from_config(load_config("configs/default.cfg"), auto_fill=True)
    with TemporaryDirectory() as folder:
        DocBin(docs=docs).to_disk(corpus := Path(folder, "train.spacy"))
        training = gpu.train(nlp, gpu.Workload(corpus, texts, steps=60, gpu_id=-1))
    return prediction.pipe_rates(nlp, [texts], tries_batch_sizes=False)[0], training


def time_startup(text: str) -> tuple[float, float, float]:
    """The seconds of the imports alone, of `annotate` before anything is compiled, and after."""
    with TemporaryDirectory() as folder:
        environment = os.environ | {"NUMBA_CACHE_DIR": folder}

        def seconds(*args: str) -> float:
            start, command = time.perf_counter(), [sys.executable, *args]
            subprocess.run(
                command, input=text.encode(), env=environment, capture_output=True, check=True
            )
            return time.perf_counter() - start

        imports = "-c", "import spacy, torch"
        annotate = "-m", "spacy_zh_attn_ner", "annotate", "spacy_zh_attn_ner", "-", "-"
        rounds = [(seconds(*imports), seconds(*annotate)) for _ in range(1 + prediction.REPEATS)]
    alone, later = map(statistics.median, zip(*rounds[1:], strict=True))
    return alone, rounds[0][1], later


def _conll_rows(corpus: Path) -> Iterator[str]:
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    for doc in DocBin().from_disk(corpus).get_docs(Vocab()):
        yield from (f"{token} {token.ent_iob_}-{token.ent_type_}".rstrip("-") for token in doc)
        yield ""

"""How fast a corpus is converted and a model trained, in processor seconds after the imports."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import peer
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


def _conll_rows(corpus: Path) -> Iterator[str]:
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    for doc in DocBin().from_disk(corpus).get_docs(Vocab()):
        yield from (f"{token} {token.ent_iob_}-{token.ent_type_}".rstrip("-") for token in doc)
        yield ""

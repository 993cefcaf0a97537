"""Calibrates the confidences of a model that has finished training, on its dev split."""

from collections.abc import Container, Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Span
from spacy.training import Example
from spacy.util import load_model_from_path

from spacy_zh_attn_ner.doc.extensions import get_value
from spacy_zh_attn_ner.doc.gold import Entity, Gold, as_entity, read_gold
from spacy_zh_attn_ner.doc.nesting import inner_spans
from spacy_zh_attn_ner.evaluation.entities import scorable_entities
from spacy_zh_attn_ner.model.platt import PlattScaling
from spacy_zh_attn_ner.training.corpus import Reader

# Enough for two parameters, and little enough for a transformer on a CPU.
MAX_TEXTS = 1000


def calibrate_saved(folder: Path, dev: Reader) -> None:
    """Calibrates each recognizer that was trained, and saves its settings again."""
    nlp = load_model_from_path(folder)
    frozen = nlp.config["training"]["frozen_components"]
    for name, pipe in nlp.pipeline:
        if nlp.get_pipe_meta(name).factory == "zh_attn_ner" and name not in frozen:
            _calibrate(nlp, pipe, list(islice(dev(nlp), MAX_TEXTS)))
            pipe.to_disk(folder / name, exclude=["model"])  # type: ignore[attr-defined]


def _calibrate(nlp: Language, pipe: Any, examples: Sequence[Example]) -> None:
    """Fits one scaling for all the labels that dev marks. Any other label keeps what it had."""
    golds = list(map(read_gold, examples))
    marked = {label for gold in golds for label in gold.labels or pipe.labels}
    scheme, pipe.threshold = pipe.scheme, 0.0
    kept, kept_inner = scheme.scalings, scheme.inner_scalings
    scheme.scalings, scheme.inner_scalings = {}, {}
    later = nlp.pipe_names[nlp.pipe_names.index(pipe.name) + 1 :]
    outermost, inner = [], []
    for doc, gold in zip(nlp.pipe((eg.x for eg in examples), disable=later), golds, strict=True):
        scorable = scorable_entities(doc, gold)
        outermost += _guesses(doc.ents, scorable, gold)
        inner += _guesses(inner_spans(doc) or (), scorable, gold)
    scheme.scalings = kept | dict.fromkeys(sorted(marked), PlattScaling.fit(outermost))
    fitted = dict.fromkeys(sorted(marked), PlattScaling.fit(inner)) if inner else {}
    scheme.inner_scalings = kept_inner | fitted


def _guesses(
    spans: Iterable[Span], scorable: Container[Entity], gold: Gold
) -> list[tuple[float, bool]]:
    """The marginal of each span that can be judged, and whether it is right."""
    right = set(gold.all_entities)
    return [
        (marginal, as_entity(span) in right)
        for span in spans
        if as_entity(span) in scorable and (marginal := get_value("confidence", span)) is not None
    ]

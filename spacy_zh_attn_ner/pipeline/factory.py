"""The two factories. Every spaCy program imports this file, so it stays light."""

from collections.abc import Callable, Iterable
from functools import partial
from importlib.metadata import version

from spacy.language import Language
from spacy.pipeline import Pipe, TrainablePipe
from spacy.tokens import Doc
from spacy.util import split_requirement
from thinc.api import Model

DISTRIBUTION = "spacy-zh-attn-ner"
DEFAULT_MODEL = {
    "@architectures": "zh_attn_ner.Tagger.v1",
    "window": 192,
    "transition_rate": 10.0,
    "crf": True,
    "sentiment": "head",
    "sentiment_width": 32,
    "segmenter": {"@misc": "zh_attn_ner.Jieba.v1"},
    "embed": {
        "@architectures": "zh_attn_ner.Embed.v1",
        "char_width": 96,
        "place_width": 16,
        "pos_width": 16,
        "word_width": 96,
        "bigram_width": 0,
        "hash_rows": 0,
        "char_dropout": 0.05,
        "word_dropout": 0.25,
    },
    "encoder": {
        "@architectures": "zh_attn_ner.CompactEncoder.v1",
        "hidden": 96,
        "attention_width": 32,
        "heads": 2,
    },
}


@Language.factory(
    "zh_attn_ner",
    assigns=[
        "doc.ents",
        "doc._.core_entities",
        "token.ent_iob",
        "token.ent_type",
        "span._.confidence",
        "span._.sentiment",
        "span._.sentiment_scores",
    ],
    default_config={
        "model": DEFAULT_MODEL,
        "threshold": 0.0,
        "overwrite_ents": False,
        "swap_rate": 0.5,
        "max_core_entities": 3,
        "aliases": [],
        "value_labels": [],
        "entity_patterns": [],
        "split_latin_words": None,
        "set_sentences": False,
        "scorer": {"@scorers": "zh_attn_ner.Scorer.v1"},
    },
    default_score_weights={"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None},
)
def make_recognizer(
    nlp: Language,
    name: str,
    model: Model,
    threshold: float,
    overwrite_ents: bool,
    swap_rate: float,
    max_core_entities: int,
    aliases: list[list[str]],
    value_labels: list[str],
    entity_patterns: list[str],
    split_latin_words: bool | None,
    set_sentences: bool,
    scorer: Callable | None,
) -> TrainablePipe:
    from spacy_zh_attn_ner.model.wrapper import shim_of
    from spacy_zh_attn_ner.pipeline.recognizer import Recognizer

    needs = list(shim_of(model).architecture.segmenter.requirements)
    _require(nlp, needs + (["transformers>=5"] if model.layers else []))
    return Recognizer(
        nlp.vocab,
        model,
        name,
        threshold=threshold,
        overwrite_ents=overwrite_ents,
        swap_rate=swap_rate,
        max_core_entities=max_core_entities,
        aliases=aliases,
        value_labels=value_labels,
        entity_patterns=entity_patterns,
        split_latin_words=split_latin_words,
        set_sentences=set_sentences,
        scorer=scorer,
        upstream=partial(_run_transformers, nlp) if model.layers else iter,
    )


@Language.factory("zh_attn_ner_dictionary", assigns=["doc.ents", "token.ent_iob", "token.ent_type"])
def make_dictionary(nlp: Language, name: str) -> Pipe:
    from spacy_zh_attn_ner.pipeline.dictionary import Dictionary

    _require(nlp, [])
    return Dictionary(nlp, name)


def _require(nlp: Language, others: list[str]) -> None:
    """Adds us to the pipeline's requirements: `spacy package` would pin our version, or omit us."""
    needs = [f"{DISTRIBUTION}>={version(DISTRIBUTION)}", *others]
    requirements = nlp.meta.setdefault("requirements", [])
    listed = {split_requirement(entry)[0] for entry in requirements}
    requirements += [need for need in needs if split_requirement(need)[0] not in listed]


def _run_transformers(nlp: Language, docs: Iterable[Doc]) -> Iterable[Doc]:
    """Runs the transformer on copies of the docs, so that its vectors are freed with them."""
    others = [name for name in nlp.pipe_names if nlp.get_pipe_meta(name).factory != "transformer"]
    return nlp.pipe((doc.copy() for doc in docs), disable=others)

"""Goes on from a trained model, the base, so that it learns a corpus and keeps what it knew."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.util import load_model_from_config, load_model_from_path, registry, resolve_dot_names
from thinc.api import Config, fix_random_seed
from wasabi import msg

from spacy_zh_attn_ner.doc.gold import Gold, read_gold
from spacy_zh_attn_ner.evaluation.scorer import add_score_weights
from spacy_zh_attn_ner.training.credit import inherited_meta
from spacy_zh_attn_ner.training.extension_config import trained_components
from spacy_zh_attn_ner.training.teacher import Teacher
from spacy_zh_attn_ner.util.errors import SetupError

# The texts that show whether a new label marks names.
SAMPLE = 1000


def start_extension(config: Config) -> Language:
    """Takes the place of spaCy's `init_nlp`, for a config from `extension_config`."""
    settings = config.interpolate()
    fix_random_seed(settings["training"]["seed"] or 0)
    base = load_model_from_path(folder := Path(settings["paths"]["extend"]))
    nlp = load_model_from_config(config, auto_fill=True)
    nlp.from_disk(folder, exclude=["config", "meta"])
    nlp.meta |= inherited_meta(base.meta)

    *_, name = trained = trained_components(base)
    pipe: Any = nlp.get_pipe(name)
    former: Any = base.get_pipe(name)
    base.select_pipes(enable=trained)
    pipe.teacher = Teacher(base, former.model)

    (corpus,) = resolve_dot_names(settings, [settings["training"]["train_corpus"]])
    golds = list(map(read_gold, corpus(nlp)))
    _describe_labels(golds, former.labels)
    if pipe.shim.network.masked:
        pipe.scheme.noun_labels += pipe.teacher.noun_labels(golds[:SAMPLE], former.labels)
    pipe.nest_if_needed(golds)
    pipe.shim.learn_chars_as_unknown(gold.text for gold in golds)
    add_score_weights(nlp, golds)
    if after_init := registry.resolve(settings["initialize"]).get("after_init"):
        after_init(nlp)
    del nlp.config["paths"]["extend"]  # A path on this machine, which the model no longer needs.
    return nlp


def _describe_labels(golds: Sequence[Gold], known: Collection[str]) -> None:
    """Shows a label that is new only because the corpus has another name for it."""
    if any(gold.labels is None for gold in golds):
        raise SetupError(
            "The corpus was not converted for an extension, so it would teach that the model's "
            "other labels do not occur. Run the convert step with the same variables."
        )
    marked = {label for gold in golds for label in gold.labels or ()}
    for title, labels in {
        "New labels": marked - {*known},
        "Labels that the corpus teaches further": marked & {*known},
        "Labels that are kept": {*known} - marked,
    }.items():
        msg.info(f"{title}: {', '.join(sorted(labels)) or 'none'}")

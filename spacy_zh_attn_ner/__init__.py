"""Chinese named-entity recognition for spaCy. Entry points register everything."""

from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.util import load_model_from_path

#: The ready pipeline's name, wherever a model is asked for, and its files.
READY_NAME = __name__
READY = Path(__file__).parent / "ready"


def load(**overrides: Any) -> Language:
    """The ready pipeline. `spacy.load("spacy_zh_attn_ner")` calls this with its own arguments."""
    return load_model_from_path(READY, **overrides)

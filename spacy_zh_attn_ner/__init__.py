"""Chinese named-entity recognition for spaCy. Entry points register everything."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.util import load_model_from_path

if TYPE_CHECKING:
    from spacy_zh_attn_ner.annotate.texts import annotate_texts
    from spacy_zh_attn_ner.doc.display import to_displacy

__all__ = ["annotate_texts", "load", "to_displacy"]
# Imported when first used, since every spaCy program imports this file.
_MODULES = {"annotate_texts": "annotate.texts", "to_displacy": "doc.display"}

#: The ready pipeline's name, wherever a model is asked for, and its files.
READY_NAME = __name__
READY = Path(__file__).parent / "ready"
READY_WEIGHTS = READY / "zh_attn_ner/model.safetensors"


def load(**overrides: Any) -> Language:
    """The ready pipeline. `spacy.load("spacy_zh_attn_ner")` calls this with its own arguments."""
    return load_model_from_path(READY, **overrides)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

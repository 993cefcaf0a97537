"""What passes from the `transformer` pipe to its listeners, and back.

`doc._.trf_data` holds a row for each character of `doc.text`. The networks on both sides work on
the joined texts, with a row for the line break before, between and after them.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from spacy.attrs import IDX, LENGTH
from spacy.tokens import Doc
from spacy_transformers import TransformerData
from spacy_transformers.data_classes import WordpieceBatch
from spacy_transformers.layers import TransformerListener
from thinc.api import Model, get_array_module
from thinc.types import Floats2d, Ragged
from transformers.utils import ModelOutput

from spacy_zh_attn_ner.features.words import ranks


class CharacterBatch:
    """Stands in for `FullTransformerBatch`, with the two members that the pipe uses."""

    def __init__(self, docs: Sequence[Doc], vectors: Floats2d) -> None:
        self.docs, self.vectors = docs, vectors
        self.doc_data = _split(docs, vectors)

    def unsplit_by_doc(self, gradients: list[list[Any]]) -> Floats2d:
        """Joins the docs' gradients into one array. Listeners send none for an empty doc."""
        arrays = [array for (array,) in gradients]
        return _join(self.docs, arrays, self.vectors.shape[1], get_array_module(self.vectors))


def make_listener(width: int, upstream: str) -> Model[Sequence[Doc], Floats2d]:
    """A layer that reads the upstream pipe's character vectors, as (offset, width)."""
    inner = TransformerListener(upstream)
    inner.set_dim("nO", width)
    return Model("character-listener", _listen, layers=[inner], dims={"nO": width})


def _listen(model: Model, docs: Sequence[Doc], is_train: bool) -> tuple[Floats2d, Callable]:
    (inner,), width = model.layers, model.get_dim("nO")
    nonempty = [doc for doc in docs if len(doc)]
    # The stock listener would answer with zeros, and the model with no entities.
    if not is_train and any(getattr(doc._, "trf_data", None) is None for doc in nonempty):
        raise ValueError("zh_attn_ner listens to a `transformer` pipe, which must run before it.")
    if not nonempty:
        return _join(docs, [], width, model.ops.xp), lambda _: None
    data, backprop = inner(docs, is_train)
    arrays = [each.tensors[0] for doc, each in zip(docs, data, strict=True) if len(doc)]
    if any(a.shape != (1, len(doc.text), width) for doc, a in zip(nonempty, arrays, strict=True)):
        raise ValueError(
            f"zh_attn_ner needs a `transformer` pipe whose model is zh_attn_ner.Upstream.v1, "
            f"of width {width}."
        )

    def backprop_joined(gradient: Floats2d) -> Any:
        return backprop([each for each in _split(docs, gradient) if each.tensors])

    return _join(docs, arrays, width, model.ops.xp), backprop_joined


def _join(docs: Sequence[Doc], arrays: Sequence[Any], width: int, xp: Any) -> Floats2d:
    """Concatenates the docs' vectors, with a row of zeros for each line break around them.

    arrays: (1, character, width) for each doc that is not empty
    Returns: (offset, width)
    """
    line_break, unread = xp.zeros((1, width), dtype="f"), iter(arrays)
    rows = [line_break]
    for doc in docs:
        rows += [xp.asarray(next(unread)[0]), line_break] if len(doc) else [line_break]
    return xp.concatenate(rows)


def _split(docs: Sequence[Doc], joined: Any) -> list[TransformerData]:
    """Splits the joined vectors by doc: the inverse of `_join`."""
    data, start = [], 1
    for doc in docs:
        end = start + len(doc.text)
        data.append(_for_doc(doc, joined[None, start:end]) if len(doc) else TransformerData.empty())
        start = end + 1
    return data


def _for_doc(doc: Doc, vectors: Any) -> TransformerData:
    # Each token aligns to its characters, which is all that spaCy's own listeners need.
    starts, lengths = doc.to_array([IDX, LENGTH]).astype(np.int64).T
    characters: Any = (np.repeat(starts, lengths) + ranks(lengths)).astype("i")
    align = Ragged(characters, lengths.astype("i"))
    return TransformerData(WordpieceBatch.empty(), ModelOutput(last_hidden_state=vectors), align)

"""What goes into the tagger, and what comes out."""

from collections.abc import Sequence
from typing import NamedTuple

from spacy.tokens import Doc
from torch import Tensor

from spacy_zh_attn_ner.features.packing import SegmentedTexts
from spacy_zh_attn_ner.nn.span_head import SpanHead
from spacy_zh_attn_ner.util.arrays import Ints


class Batch(NamedTuple):
    """The tagger's input. sentences: (sentence, 2), each start and end in `packed`"""

    docs: Sequence[Doc]
    packed: SegmentedTexts
    sentences: Ints
    #: Whether the names are masked, and the batch is for the sentiment's own encoder.
    is_masked: bool = False


class InnerScores(NamedTuple):
    """The scores of the CRF that finds entities inside others."""

    emissions: Tensor  # (position, tag)
    transitions: Tensor  # (from, to)
    parent_bias: Tensor  # (the surrounding entity's tag, tag)


class Scores(NamedTuple):
    """The tagger's output, with the head that classifies spans once they are known."""

    batch: Batch
    emissions: Tensor  # (position, tag)
    transitions: Tensor  # (from, to)
    states: Tensor  # (position, width), for the head
    head: SpanHead | None
    inner: InnerScores | None = None


#: What `backprop` takes: tensors that were computed from the scores, each with its gradient.
type Gradients = list[tuple[Tensor, Tensor]]

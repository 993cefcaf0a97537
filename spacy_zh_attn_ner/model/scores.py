"""What goes into the tagger, and what comes out."""

from collections.abc import Sequence
from typing import NamedTuple

from spacy.tokens import Doc
from torch import Tensor

from spacy_zh_attn_ner.features.packing import SegmentedStream
from spacy_zh_attn_ner.nn.span_head import SpanHead
from spacy_zh_attn_ner.util.arrays import Ints


class Batch(NamedTuple):
    docs: Sequence[Doc]
    stream: SegmentedStream
    #: Each sentence's start and end in the stream.
    sentences: Ints


class Scores(NamedTuple):
    batch: Batch
    emissions: Tensor  # (position, tag)
    transitions: Tensor  # (from, to)
    states: Tensor  # (position, width), for the head
    head: SpanHead | None


#: What `backprop` takes: tensors that were computed from the scores, each with its gradient.
Gradients = list[tuple[Tensor, Tensor]]

"""A `Network`'s faster form. It is derived from the weights, and is made anew when they change."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor

from spacy_zh_attn_ner.features.windows import bucket
from spacy_zh_attn_ner.nn.attention import NarrowGatedAttention
from spacy_zh_attn_ner.nn.compiled.attention import Attention, compile_attention, run_attention
from spacy_zh_attn_ner.nn.compiled.lstm import Recurrence, compile_bilstm, run_bilstm
from spacy_zh_attn_ner.nn.compiled.tables import ProjectedEmbed, Table, add_rows
from spacy_zh_attn_ner.nn.layers import Ensemble, Sequential
from spacy_zh_attn_ner.nn.network import Backbone, Network
from spacy_zh_attn_ner.nn.recurrent import BiLSTM
from spacy_zh_attn_ner.util.arrays import Ints, Singles
from spacy_zh_attn_ner.util.jit import compiled

# So many windows take each step together, and share the reading of the weights.
GROUP = 8
# So many cells of padding cost a CPU as much as one more pass of the tagger's torch layers.
MAX_PADDING = 128

#: Takes a table, its rows and the windows, and adds an encoder's outputs to (position, output).
type _Encoder = Callable[[Table, Ints, Ints, Singles], None]


def can_compile(backbone: Backbone) -> bool:
    """Whether it is on a CPU, and its encoder starts with a BiLSTM that reads tables alone."""
    is_recurrent = all(isinstance(layers[0], BiLSTM) for layers in _members(backbone))
    return (
        is_recurrent and backbone.embed.gap.weight.is_cpu and "context" not in backbone.embed.parts
    )


class CompiledNetwork:
    """Gives what the network gives in prediction, for plain or for masked text."""

    def __init__(self, network: Network, is_masked: bool) -> None:
        backbone, crfs = network.backbone(is_masked), network.crfs(is_masked)
        self._head = head = backbone.head
        self._transitions = [crf.transitions().detach() for crf in crfs]
        # All the outputs are linear, so they are one layer, and an ensemble's is its members' mean.
        linears = [crf.emit for crf in crfs] + ([head.project_hidden] if head else [])
        members = _members(backbone)
        weight = torch.cat([each.weight for each in linears]).detach() / len(members)
        bias = torch.cat([each.bias for each in linears]).detach() / len(members)
        self._edges = np.cumsum([0, *(crf.emit.out_features for crf in crfs)]).tolist()
        self._width = len(bias)
        weights, self._members = zip(
            *(_compile(each, weight, bias) for each in members), strict=True
        )
        weights += (head.project_embedding.weight.numpy(force=True),) if head else ()
        self._embed = ProjectedEmbed(backbone.embed, weights)

    def __call__(
        self, ids: Mapping[str, Ints], windows: Ints
    ) -> tuple[list[Tensor], list[Tensor], Tensor]:
        """windows: (window, 4), from `longest_first`"""
        rows, tables = self._embed.rows_of(ids), self._embed.tables
        out = np.zeros((len(rows), self._width), np.float32)
        for encode, table in zip(self._members, tables, strict=False):
            encode(table, rows, windows, out)
        states = torch.from_numpy(out[:, self._edges[-1] :])
        if self._head:
            add_rows(tables[-1], rows, out, self._edges[-1])
            states = self._head.activate(states)
        emissions = [torch.from_numpy(out[:, a:b]) for a, b in pairwise(self._edges)]
        return emissions, self._transitions, states


def _members(backbone: Backbone) -> list[list[Any]]:
    """The layers of each member of the encoder, which is its own only member if no ensemble."""
    encoder = backbone.encoder
    members = encoder.members if isinstance(encoder, Ensemble) else [encoder]
    return [list(each.layers) if isinstance(each, Sequential) else [each] for each in members]


def _compile(layers: list[Any], weight: Tensor, bias: Tensor) -> tuple[Singles, _Encoder]:
    """The BiLSTM's input weights, and what runs the layers and then the linear one."""
    lstm, *rest = layers
    input_weights, recurrence = compile_bilstm(lstm)

    def encode_with_torch(table: Table, rows: Ints, windows: Ints, out: Singles) -> None:
        for positions, mask, cells in bucket(windows, MAX_PADDING):
            states = run_bilstm(recurrence, table, rows, windows[: len(mask)])
            windows = windows[len(mask) :]
            by_direction = torch.from_numpy(states).unflatten(2, (2, -1))
            hidden = by_direction[..., : lstm.width // 2].flatten(2)
            with torch.no_grad():
                for layer in rest:
                    hidden = layer(hidden, torch.from_numpy(mask))
            outputs = torch.nn.functional.linear(hidden.flatten(0, 1), weight, bias)
            out[positions.ravel()[cells]] += outputs.float().numpy()[cells]

    match rest:
        case [] | [NarrowGatedAttention()]:
            attention = compile_attention(rest[0] if rest else None, weight.numpy(), bias.numpy())
            return input_weights, partial(_encode, recurrence, attention)
    return input_weights, encode_with_torch


@compiled
def _encode(
    recurrence: Recurrence,
    attention: Attention,
    table: Table,
    rows: Ints,
    windows: Ints,
    out: Singles,
) -> None:
    """One call for a whole batch, during which another thread may have the interpreter."""
    for first in range(0, len(windows), GROUP):
        group = windows[first : first + GROUP]
        states = run_bilstm(recurrence, table, rows, group)
        for n in range(len(group)):
            start, end, output_start, output_end = group[n]
            outputs = run_attention(attention, states[n, : end - start])
            for position in range(output_start, output_end):
                for j in range(out.shape[1]):
                    out[position, j] += outputs[position - start, j] + attention.bias[j]

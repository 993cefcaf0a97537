"""BIOES tags: spans to tags and back, the legal transitions, and masks of allowed tags.

Tag 0 is O, and entity type `i` (see `LabelScheme`) has the four tags from `1 + 4 * i`. A new type
adds tags at the end and renumbers none.
"""

from collections.abc import Iterable
from functools import cache

import numpy as np

from spacy_zh_attn_ner.util.arrays import Ints, Mask

OUTSIDE = 0
BEGIN, INSIDE, END, SINGLE = range(4)
_OPENS = np.isin(range(4), (BEGIN, SINGLE))


def count_tags(n_types: int) -> int:
    return 1 + 4 * n_types


def tag_of(types: Ints | int, roles: Ints) -> Ints:
    return 1 + 4 * types + roles


def by_role(n_tags: int) -> Ints:
    """Every entity type's begin, inside, end and single tag.

    Returns: (4, entity type)
    """
    return np.arange(1, n_tags).reshape(-1, 4).T


def retype(path: Ints, new_types: Ints) -> Ints:
    """The path with the same spans, and entity type `i` replaced by `new_types[i]`."""
    return np.append(OUTSIDE, tag_of(new_types[:, None], np.arange(4)))[path]


def legal_transitions(n_tags: int) -> Mask:
    """Which tag may follow which.

    Returns: (from, to)
    """
    tags = np.arange(n_tags)
    closed, fresh = _closes(tags) | (tags == OUTSIDE), ~_continues(tags)
    same_type = _type(tags)[:, None] == _type(tags)
    return np.outer(closed, fresh) | (np.outer(~closed, ~fresh) & same_type)


def to_spans(path: Ints) -> tuple[Ints, Ints, Ints]:
    """The first position, last position and type of each entity on a legal path."""
    if not len(inside := path.nonzero()[0]):
        return inside, inside, inside
    types, roles = np.divmod(path[inside] - 1, 4)
    opens = _OPENS[roles]
    return inside[opens], inside[roles >= END], types[opens]


def number_entities(path: Ints) -> Ints:
    """The entity that each position lies in, counted from 1, or 0 outside them."""
    return np.cumsum(_opens(path)) * (path != OUTSIDE)


def allow(n_tags: int, outside: Mask, edges: Mask | None = None) -> Mask:
    """Allow only O where `outside`, and entities only from one edge to another.

    outside: (position,)
    edges: (position + 1,), true before a position at which an entity may start
    Returns: (position, tag)
    """
    sides = np.ones(len(outside) + 1, dtype=np.uint8) if edges is None else edges.view(np.uint8)
    rows = sides[:-1] + sides[:-1] + sides[1:]
    rows[outside] = 4
    return _by_edges(n_tags).take(rows, axis=0)


@cache
def _by_edges(n_tags: int) -> Mask:
    """The allowed tags with no edge, an edge after, an edge before, both, and for O alone.

    Returns: (5, tag)
    """
    tags = np.arange(n_tags)
    starts, ends, anything = _opens(tags), _closes(tags), tags >= 0
    return np.array([~starts & ~ends, ~starts, ~ends, anything, tags == OUTSIDE])


def allow_gold(n_tags: int, spans: Iterable[tuple[int, int, list[int]]], unknown: Mask) -> Mask:
    """Allow the tags of the (start, end, entity types) spans, any where `unknown`, and else O.

    unknown: (position,)
    Returns: (position, tag)
    """
    allowed = allow(n_tags, outside=~unknown)
    for start, end, types in spans:
        roles = [SINGLE] if end - start == 1 else [BEGIN, *[INSIDE] * (end - start - 2), END]
        allowed[start:end] = False
        for type_ in types:
            allowed[np.arange(start, end), tag_of(type_, np.array(roles))] = True
    return allowed


def may_continue(allowed: Mask) -> Mask:
    """The positions that the mask lets carry on an entity from the position before."""
    return np.asarray(allowed[:, _continues(np.arange(allowed.shape[1]))].any(axis=1))


def forbid_continuing(allowed: Mask, positions: Ints) -> None:
    """Disallows the inside and end tags at `positions`, in place."""
    allowed[positions] &= ~_continues(np.arange(allowed.shape[1]))


def require_outside(allowed: Mask, positions: Ints) -> bool:
    """Allows only O at those of `positions` that allow it, and says whether there were any."""
    positions = positions[allowed[positions, OUTSIDE]]
    allowed[positions, OUTSIDE + 1 :] = False
    return bool(len(positions))


def require_entity(allowed: Mask, start: int, end: int, edges: Mask) -> None:
    """Makes `start:end`, out to the nearest edges, part of one entity, if the mask lets it be.

    edges: (position + 1,), as for `allow`
    """
    while not edges[start]:
        start -= 1
    while not edges[end]:
        end += 1
    narrowed = allowed[start:end].copy()
    narrowed[:, OUTSIDE] = False
    narrowed[1:] &= _continues(np.arange(allowed.shape[1]))
    if narrowed.any(axis=1).all():
        allowed[start:end] = narrowed


def _continues(tags: Ints) -> Mask:
    return (tags != OUTSIDE) & ~_opens(tags)


def _type(tags: Ints) -> Ints:
    return (tags - 1) // 4


def _opens(tags: Ints) -> Mask:
    return (tags != OUTSIDE) & _OPENS[(tags - 1) % 4]


def _closes(tags: Ints) -> Mask:
    return (tags != OUTSIDE) & ((tags - 1) % 4 >= END)

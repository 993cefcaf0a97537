import random
from itertools import combinations

import pytest
import spacy
from spacy.training import Example

from spacy_zh_attn_ner.doc.gold import Gold, is_nested, read_gold
from spacy_zh_attn_ner.doc.nesting import inner_spans, layers_of, parents_of

TEXT = "北京大学图书馆很大"
SPANS = [(0, 7, "FAC"), (0, 4, "ORG"), (0, 2, "LOC")]


def gold_of(**annotation):
    return read_gold(Example.from_dict(spacy.blank("zh").make_doc(TEXT), annotation))


@pytest.mark.parametrize("seed", range(50))
def test_each_span_gets_the_shortest_one_around_it(seed):
    rng = random.Random(seed)
    spans = [(start := rng.randrange(12), start + rng.randrange(1, 8)) for _ in range(8)]
    parents = parents_of(spans)
    for (_, b), (c, d) in combinations(parents, 2):
        assert b <= c or d <= b
    for span, parent in parents.items():
        around = [s for s in parents if s != span and s[0] <= span[0] and span[1] <= s[1]]
        assert parent == min(around, key=lambda s: s[1] - s[0], default=None)
    assert sorted(span for layer in layers_of(spans) for span in layer) == sorted(parents)


def test_gold_has_the_outermost_and_the_inner_entities():
    gold = gold_of(entities=SPANS[:1], spans={"sc": SPANS})
    assert (gold.entities, gold.inner) == (SPANS[:1], SPANS[1:])


def test_a_doc_that_was_annotated_for_spancat_teaches_the_same():
    gold = gold_of(spans={"sc": SPANS[::-1]})
    assert (gold.entities, gold.inner, gold.missing) == (SPANS[:1], SPANS[1:], [])


def test_another_components_group_is_not_taken_for_entities():
    assert gold_of(entities=SPANS[:1], spans={"sc": [(4, 7, "NOUN")]}).inner is None
    assert inner_spans(spacy.blank("zh")(TEXT)) is None


@pytest.mark.parametrize(
    ("n_flat", "n_nested", "expected"),
    [(0, 2, False), (5, 5, True), (1000, 10, False), (1000, 50, True)],
)
def test_a_few_stray_overlaps_do_not_make_a_corpus_nested(n_flat, n_nested, expected):
    flat, nested = (Gold(TEXT, SPANS[:1], [], inner=inner) for inner in ([], SPANS[1:2]))
    assert is_nested([flat] * n_flat + [nested] * n_nested) is expected

import random
from itertools import permutations

import pytest
from converting import from_rows, random_spans, row

from spacy_zh_attn_ner.doc.extensions import get_value

EMOJI = "😀𠮷先生在北京"


@pytest.mark.parametrize(
    ("text", "span", "offsets", "repairs"),
    [
        ("在 腾讯 工作", (1, 5, "ORG"), (2, 4), 1),
        (EMOJI, (7, 9, "LOC"), (5, 7), 1),
        (EMOJI, (5, 7, "LOC"), (5, 7), 0),
        (EMOJI + "工作", (7, 9, "LOC", "北京"), (5, 7), 1),
        (EMOJI + "工作", (5, 7, "LOC", "北京"), (5, 7), 0),
        ("简历\r\n李雷", (3, 5, "PER", "李雷"), (4, 6), 1),
        ("简历\r\n李雷", (3, 5, "PER"), (4, 6), 1),
        ("简历\r\n李雷", (4, 6, "PER"), (4, 6), 0),
        ("😀\r\n李雷\r\n男", (3, 5, "PER", "李雷"), (3, 5), 0),
        ("😀\r\n\r\n\r\n李雷\r\n男", (5, 7, "PER", "李雷"), (7, 9), 1),
    ],
)
def test_offsets_are_repaired(text, span, offsets, repairs):
    result = from_rows(row(text, span))
    assert (result.texts, result.offsets) == ([text], [[(*offsets, span[2])]])
    assert result.problems == (repairs, 0)


def test_one_span_shows_how_the_whole_file_counts():
    unclear = row(EMOJI + "工作", (7, 9, "LOC"))
    result = from_rows(unclear, row(EMOJI, (7, 9, "LOC")))
    assert result.entities == [("北京", "LOC")] * 2
    assert not result.report.doubtful


def test_a_file_that_cannot_tell_says_so():
    result = from_rows(row(EMOJI + "工作", (7, 9, "LOC")))
    assert result.entities == [("工作", "LOC")]
    assert "may be in UTF-16 units" in str(result.report)
    assert "in.txt:1: LOC '工作' (7, 9) would be '北京'" in str(result.report)


@pytest.mark.parametrize("codec", ["utf-32-le", "utf-16-le"])
@pytest.mark.parametrize("line_break", ["\r\n", "\n"])
def test_random_spans_come_back_however_they_were_counted(codec, line_break):
    def count(pieces):
        return len("".join(pieces).replace("\r\n", line_break).encode(codec)) // len(
            "a".encode(codec)
        )

    rng = random.Random(codec + line_break)
    rows, entities = [], []
    for _ in range(60):
        pieces = rng.choices(["北", "京", "😀", "𠮷", "a b", "甲\r\n乙"], k=rng.randint(1, 12))
        spans = [
            (count(pieces[:start]), count(pieces[:end]), label, "".join(pieces[start:end]))
            for start, end, label in random_spans(rng, len(pieces))
        ]
        rows.append(row("".join(pieces), *rng.sample(spans, len(spans))))
        entities += [(quote, label) for _, _, label, quote in spans]
    result = from_rows(*rows)
    assert result.entities == entities
    assert not result.report.dropped


@pytest.mark.parametrize(
    ("span", "iob"),
    [
        ((2, 5, "LOC", "杭州"), "OO---O"),
        ((1, 3, "LOC", "杭州"), "O---OO"),
        ((2, 4, "LOC", "上海"), "------"),
        ((4, 99, "LOC"), "OOOO--"),
        ((-1, 2, "LOC"), "--OOOO"),
        ((4, 2, "LOC"), "------"),
    ],
)
def test_a_misplaced_span_is_not_taught_as_outside(span, iob):
    result = from_rows(row("我在杭州工作", span))
    assert (result.iob, result.problems) == ([iob], (0, 1))


def test_a_span_of_whitespace_is_dropped():
    result = from_rows(row("甲 乙\n丙", (0, 1, "X"), (1, 2, "X"), (3, 4, "X")))
    assert (result.iob, result.problems) == (["BO-O"], (0, 2))


@pytest.mark.parametrize("spans", [*permutations([(0, 4, "ORG"), (0, 2, "LOC"), (3, 6, "FAC")])])
def test_the_longest_wins_in_any_order(spans):
    result = from_rows(row("北京大学东门口", *spans), flat=True)
    assert (result.entities, result.iob) == ([("北京大学", "ORG")], ["BIII--O"])
    assert result.problems == (0, 2)


def test_random_overlaps_leave_no_marked_character_outside():
    rng = random.Random(0)
    drawn = [
        [(*sorted(rng.sample(range(13), 2)), rng.choice("XY")) for _ in range(4)] for _ in range(80)
    ]
    result = from_rows(*(row("字" * 12, *spans) for spans in drawn))
    assert result.offsets == from_rows(*(row("字" * 12, *spans[::-1]) for spans in drawn)).offsets
    for spans, kept, iob in zip(drawn, result.offsets, result.iob, strict=True):
        assert set(kept) <= set(spans)
        marked = {index for start, end, _ in spans for index in range(start, end)}
        assert {index for index, letter in enumerate(iob) if letter != "O"} == marked


@pytest.mark.parametrize(
    ("other", "sentiment", "problems"), [(None, "positive", (1, 0)), ("negative", None, (0, 1))]
)
def test_a_repeated_span_is_one_entity(other, sentiment, problems):
    result = from_rows(row("华为", (0, 2, "ORG", None, other), (0, 2, "ORG", None, "positive")))
    assert [get_value("sentiment", ent) for ent in result.docs[0].ents] == [sentiment]
    assert result.problems == problems


def test_a_lone_surrogate_is_replaced_and_reported():
    result = from_rows(row("好"), row("\ud83d北京", (1, 3, "LOC")))
    assert (result.texts[1], result.entities) == ("\ufffd北京", [("北京", "LOC")])
    assert r"in.txt:2: '\ud83d北京'" in str(result.report)

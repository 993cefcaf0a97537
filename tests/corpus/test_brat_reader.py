import random
import re

import pytest
from converting import from_folder, random_spans

from spacy_zh_attn_ner.corpus import CorpusError, convert, read_clean
from spacy_zh_attn_ner.files.source import Source

TEXT = "张三来到北京参加这个会议。\n他在浙江大学读书。"
ANN = "T1\tPerson-Name 0 2\t张三\nT2\tGPE-City 4 6\t北京\nT3\tORG 16 20\t浙江大学\n"
ENTITIES = [("张三", "Person-Name"), ("北京", "GPE-City"), ("浙江大学", "ORG")]


def brat(text, ann, **options):
    return from_folder({"a.txt": text, "a.ann": ann}, **options)


@pytest.mark.parametrize("entry", [".", "a.b.ann", "a.b.txt"])
def test_a_folder_or_either_file_is_read_and_types_stay_whole(entry):
    result = from_folder({"a.b.txt": TEXT, "a.b.ann": ANN}, entry, strict=True)
    assert (result.texts, result.entities) == ([TEXT], ENTITIES)


def test_nested_folders_are_read_in_order_without_the_clutter():
    files = {"b/1.TXT": TEXT, "b/1.Ann": ANN, "a/deep/1.txt": "你好", "annotation.conf": "[x]"}
    result = from_folder(files | {"b/._1.txt": b"\0\5\xff", ".git/x.txt": "x"}, strict=True)
    assert (result.texts, result.entities) == (["你好", TEXT], ENTITIES)
    assert "1.txt and 2 more as utf-8\nTexts: 2 (1 unlabelled)" in str(result.report)


def test_no_ann_is_unlabelled_and_an_empty_one_is_queried():
    result = from_folder({"a.txt": "你好", "b.txt": "你好", "b.ann": ""})
    assert result.iob == ["--", "OO"]
    assert "b.ann:1" in result.report.problems()


@pytest.mark.parametrize(
    ("text", "ann"),
    [
        (TEXT.encode("gbk"), ANN.encode("gbk")),
        (TEXT.encode("utf-16"), ANN),
        (TEXT.encode("utf-8-sig"), ANN.replace("\n", "\r\n\r\n").encode("utf-8-sig")),
        (TEXT.encode("utf-8-sig"), re.sub(r"(?<= )\d+", lambda n: str(int(n[0]) + 1), ANN)),
        (TEXT.replace("\n", "\r\n"), ANN),
        (TEXT.replace("\n", "\r\n"), ANN.replace("16 20", "17 21")),
        (TEXT, ANN.replace("\t", "  ").replace("T", "t")),
        (TEXT, ANN.replace(" ", "\xa0").replace("\n", " \n")),
        (TEXT, re.sub(r"(?<=\d)\t[^A-Z]+\n", "\n", ANN)),
    ],
)
def test_files_as_people_save_them(text, ann):
    result = brat(text, ann)
    assert (result.entities, len(result.report.dropped)) == (ENTITIES, 0)


def test_what_is_not_an_entity_is_counted():
    others = [
        "T4\tMove 2 4\t来到",
        "E1\tMove:T4 Who:T1",
        "R1\tAt Arg1:T1 Arg2:T2",
        "*\tEquiv T2 T3",
        "A1\tNegation E1",
        "M1\tSpeculation E1",
        "N1\tReference T2 Wiki:1\t北京",
        "#1\tAnnotatorNotes T1\t再看看",
    ]
    result = brat(TEXT, ANN + "\n".join(others), strict=True)
    assert result.entities == ENTITIES
    assert "Ignored relations, events, attributes and notes: 8" in str(result.report)


@pytest.mark.parametrize(
    ("text", "span", "entity"),
    [
        ("在浙江\n大学", "1 3;4 6\t浙江 大学", "浙江\n大学"),
        ("在浙江\n大学", "4 6;1 3\t大学 浙江", "浙江\n大学"),
        ("在浙江\n大学", "1 6\t浙江\n大学", "浙江\n大学"),
        ("在浙江\r\n大学", "1 3;4 6\t浙江 大学", "浙江\r\n大学"),
        ("😀浙江\n大学", "2 4;5 7\t浙江 大学", "浙江\n大学"),
        ("在浙江大学", "1 3;3 5\t浙江 大学", "浙江大学"),
    ],
)
def test_a_span_broken_by_whitespace_is_one_entity(text, span, entity):
    result = brat(text, f"T1\tORG {span}\n")
    assert (result.entities, len(result.report.dropped)) == ([(entity, "ORG")], 0)


@pytest.mark.parametrize(
    ("ann", "iob", "cause"),
    [
        ("T2\tLOC 1 2;4 6\t南 美洲", "O-OO--B", "discontinuous"),
        ("T2\tLOC 0 2\t美洲", "------B", "mismatch"),
        ("T2\tLOC 4 六\t美洲", "------B", "not a brat annotation"),
        ("待续", "OOOOOOB", "not a brat annotation"),
    ],
)
def test_a_lost_span_is_reported_and_missing(ann, iob, cause):
    result = brat("去南和北美洲玩", f"T1\tX 6 7\t玩\n{ann}")
    assert (result.iob, result.problems) == ([iob], (0, 1))
    assert cause in str(result.report) and "a.ann:2" in str(result.report)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"b.ann": ANN}, ".ann without a .txt"),
        ({"b.txt": " \n", "b.ann": ANN}, "empty .txt"),
        ({"b.txt": TEXT, "b.ann": ANN.replace("\t", ",")}, "no line is a brat annotation"),
    ],
)
def test_a_broken_document_is_dropped_or_if_alone_refused(files, cause):
    result = from_folder({"a.txt": TEXT, "a.ann": ANN} | files)
    assert (result.texts, result.problems) == ([TEXT], (0, 1))
    with pytest.raises(CorpusError, match=cause):
        from_folder(files)


def test_bad_paths_are_refused(tmp_path):
    with pytest.raises(CorpusError, match="nor a folder with any"):
        convert(tmp_path, tmp_path / "out.spacy", "brat")
    (tmp_path / "a.txt").write_text(TEXT, encoding="utf-8")
    with pytest.raises(CorpusError, match="No such file"):
        convert(tmp_path / "a.ann", tmp_path / "out.spacy", "brat")
    with pytest.raises(CorpusError, match="is not replaced"):
        convert(tmp_path, tmp_path / "a.txt", "brat")
    assert (tmp_path / "a.txt").read_text(encoding="utf-8") == TEXT


def test_random_documents_come_back():
    rng = random.Random(0)
    files, offsets = {}, []
    for number in range(40):
        pieces = rng.choices(["北", "京", "😀", "a b", "甲\n乙"], k=rng.randint(1, 20))
        text, lines = "".join(pieces), []
        offsets.append([])
        for first, last, label in random_spans(rng, len(pieces)):
            start, end = len("".join(pieces[:first])), len("".join(pieces[:last]))
            parts = list(re.compile(".+").finditer(text, start, end))
            places = ";".join(f"{part.start()} {part.end()}" for part in parts)
            lines.append(f"T{first}\t{label} {places}\t{' '.join(part[0] for part in parts)}\n")
            offsets[-1].append((start, end, label))
        files[f"{number:02}.txt"] = text
        files[f"{number:02}.ann"] = "".join(rng.sample(lines, len(lines)))
    assert from_folder(files, encoding="utf-8").offsets == offsets


def test_a_link_to_a_document_is_not_read_again(tmp_path):
    for suffix, content in {"txt": TEXT, "ann": ANN}.items():
        (tmp_path / f"a.{suffix}").write_text(content, "utf-8", newline="")
        (tmp_path / f"b.{suffix}").symlink_to(f"a.{suffix}")
    assert len(read_clean(Source(tmp_path), "brat")[0]) == 1

import os
import subprocess
import sys

import pytest
from converting import CORPORA, converted, from_rows, load, row, tagged
from spacy.tokens import DocBin
from typer.testing import CliRunner

from spacy_zh_attn_ner.__main__ import app
from spacy_zh_attn_ner.corpus import CorpusError, convert, writing
from spacy_zh_attn_ner.doc.extensions import CORPUS_FORMAT_KEY
from spacy_zh_attn_ner.files import encoding as blocks
from spacy_zh_attn_ner.util.versions import CORPUS_FORMAT

TEXT = "张三来到北京参加这个会议。"
CONLL = tagged(TEXT, "B-人名 I-人名 O O B-LOC I-LOC" + " O" * 7)
ENTITIES = [("张三", "人名"), ("北京", "LOC")]


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "in.conll"
    path.write_text(CONLL, encoding="utf-8")
    return path


def run(*arguments):
    return CliRunner().invoke(app, ["convert", *map(str, arguments)], catch_exceptions=False)


def test_the_command_writes_and_reports(source, tmp_path):
    target = tmp_path / "new" / "folder" / "out.spacy"
    result = run(source, target, "--format", "conll")
    assert result.exit_code == 0
    assert result.output == (
        f"Read {source} as utf-8\nTexts: 1\nEntities: 2\n"
        "  LOC: 1 (median length 2, longest 2, rare: under 50)\n"
        "  人名: 1 (median length 2, longest 2, rare: under 50)\n"
        "Repaired: 0\nDropped: 0\n"
    )
    assert list(target.parent.iterdir()) == [target]
    assert [doc.user_data for doc in load(target)] == [{CORPUS_FORMAT_KEY: CORPUS_FORMAT}]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (b"", "--format conll", "holds no text"),
        (b"\n \n", "--format jsonl", "holds no text"),
        (b"", "--format weibo", "holds no text"),
        (CONLL.encode() + b"\xff O", "--format conll", "in.conll:14: the file is damaged"),
        (CONLL.encode() + b"\xed\xa0\xbd O", "--format conll", "in.conll:14: the file is damaged"),
        (DocBin().to_bytes(), "--format conll", "is not text"),
        (CONLL.encode("gbk"), "--format conll --encoding utf-8", "not utf-8"),
        (CONLL.encode(), "--format conll --encoding nonesuch", "no encoding 'nonesuch'"),
        (CONLL.encode(), "--format csv", "Choose from conll, weibo, jsonl"),
        (CONLL.encode(), "--format jsonl", "cannot be read as jsonl"),
        (b"A I-X", "--format conll --strict", "in.conll:1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_cause_and_writes_nothing(source, content, options, cause):
    source.write_bytes(content)
    result = run(source, source.with_name("out.spacy"), *options.split())
    assert result.exit_code == 1
    assert cause in result.output
    assert list(source.parent.iterdir()) == [source]


def test_bad_paths_are_refused(source, tmp_path):
    os.link(source, tmp_path / "alias")
    for target in source, tmp_path / "alias", tmp_path, source / "out.spacy":
        with pytest.raises(CorpusError):
            convert(source, target, "conll")
    with pytest.raises(CorpusError, match="absent"):
        convert(tmp_path / "absent", tmp_path / "out.spacy", "conll")
    assert source.read_text(encoding="utf-8") == CONLL


def test_a_failed_write_leaves_the_old_output(source, monkeypatch):
    def fill_disk(docs, path):
        path.write_bytes(b"half")
        raise OSError("No space left on device")

    target = source.with_name("out.spacy")
    target.write_bytes(old := DocBin().to_bytes())
    monkeypatch.setattr(writing, "write_docbin", fill_disk)
    with pytest.raises(CorpusError, match="No space"):
        convert(source, target, "conll")
    assert target.read_bytes() == old
    assert set(source.parent.iterdir()) == {source, target}


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
def test_encodings_and_line_breaks_give_the_same_docs(encoding, line_break):
    result = converted(f"{CONLL}\n{CONLL}".replace("\n", line_break).encode(encoding), strict=True)
    assert (result.texts, result.entities) == ([TEXT] * 2, ENTITIES * 2)


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
@pytest.mark.parametrize("size", [300, 301])
def test_a_file_of_many_blocks_reads_as_one(encoding, line_break, size, monkeypatch):
    monkeypatch.setattr(blocks, "_BLOCK_BYTES", size)
    content = "\n" * 301 * (encoding == "gb18030") + f"{CONLL}\n" * 20 + "京 I-LOC"
    result = converted(content.replace("\n", line_break).encode(encoding))
    assert result.texts == [TEXT] * 20 + ["京"]
    assert f"in.txt:{content.count(chr(10)) + 1}: LOC" in str(result.report)


def test_joined_files_lose_each_bom():
    assert converted(f"{CONLL}\n".encode("utf-8-sig") * 2).texts == [TEXT] * 2


@pytest.mark.parametrize(
    ("word", "encoding"),
    [("天气", "gbk"), ("昨天", "gbk"), ("带GPS", "utf-8")],
)
def test_a_few_words_of_gbk_or_utf8_are_enough(word, encoding):
    assert converted(tagged(word, " O" * len(word)).encode(encoding)).texts == [word]


def test_a_named_encoding_is_used():
    result = converted("王 S-PER\n".encode("gbk"), encoding="gbk")
    assert result.texts == ["王"]
    assert "as gbk" in str(result.report)


@pytest.mark.slow
def test_the_locale_does_not_matter(source):
    source.write_text(CONLL, encoding="gb18030")
    target = source.with_name("out.spacy")
    command = [sys.executable, "-m", "spacy_zh_attn_ner", "convert", source, target]
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONIOENCODING": "cp1252"}
    subprocess.run([*command, "--format", "conll"], env=os.environ | locale, check=True)
    assert [(ent.text, ent.label_) for ent in load(target)[0].ents] == ENTITIES


def test_each_bad_span_has_its_file_line_and_text():
    rows = [row("我在杭州", (2, 4, "LOC", "杭州"))] * 10
    rows[2], rows[8] = row("我在杭州", (2, 3, "LOC", "杭州")), row("去上海", (1, 9, "LOC"))
    result = from_rows(*rows)
    assert (len(result.docs), len(result.entities), result.problems) == (10, 8, (0, 2))
    assert "mismatch" in str(result.report)
    assert "in.txt:3: LOC '杭' (2, 3) should be '杭州'" in str(result.report)
    assert "in.txt:9: LOC '上海' (1, 9)" in str(result.report)


def test_the_report_has_lengths_and_conflicting_repeats():
    rows = [row("北京大学", (0, 2, "X"))] * 49 + [row("北京大学", (0, 4, "X")), row("你好")]
    report = str(from_rows(*rows, strict=True).report)
    assert (
        "Texts: 51 (1 with no entities)\nEntities: 50\n  X: 50 (median length 2, longest 4)"
        in report
    )
    assert "labelled differently: 1\n" in report and "in.txt:50: '北京大学', first at " in report


def test_long_lists_are_capped_and_totalled():
    report = str(converted("京 I-LOC\n\n" * 25).report)
    assert "Repaired: 25" in report
    assert "and 15 more" in report
    assert report.count("LOC '京'") == 10


@pytest.mark.parametrize(
    ("name", "format", "texts", "entities", "repairs"),
    [
        ("weibo/weiboNER_2nd_conll.train", "weibo", 1350, 1895, 10),
        ("weibo/weiboNER_2nd_conll.dev", "weibo", 270, 389, 0),
        ("weibo/weiboNER_2nd_conll.test", "weibo", 270, 418, 4),
        ("resume/train.char.bmes", "conll", 3821, 13440, 4),
        ("resume/dev.char.bmes", "conll", 463, 1497, 0),
        ("resume/test.char.bmes", "conll", 477, 1630, 0),
    ],
)
def test_public_corpora(name, format, texts, entities, repairs):
    if not (CORPORA / name).exists():
        pytest.skip(f"{name} is not in {CORPORA}; ZH_NER_CORPORA names the folder")
    result = converted((CORPORA / name).read_bytes(), format)
    assert (len(result.docs), len(result.entities)) == (texts, entities)
    assert result.problems == (repairs, 0)

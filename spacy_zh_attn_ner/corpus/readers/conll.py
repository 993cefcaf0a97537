"""Reads CoNLL columns: a character or a word a row, with its tag."""

from collections.abc import Iterator

from spacy_zh_attn_ner.corpus.columns import HAN, Row, read_sentences
from spacy_zh_attn_ner.corpus.readers.weibo import has_positions
from spacy_zh_attn_ner.corpus.record import Record
from spacy_zh_attn_ner.corpus.report import Report
from spacy_zh_attn_ner.corpus.schemes import to_records
from spacy_zh_attn_ner.files.source import Source
from spacy_zh_attn_ner.util.errors import CorpusError, excerpt

# Chinese words average under two characters, and about half of them have more than one.
_CLAUSE_LENGTH = 4
_LONG_WORD_SHARE = 0.2


def read(source: Source, report: Report) -> Iterator[Record]:
    sentences = read_sentences(source, report)
    tokens = [row.token for sentence in sentences for row in sentence]
    if has_positions(tokens):
        raise CorpusError(
            f"{source.path}: tokens such as {excerpt(tokens[0])} end in their position in the "
            "word. Use --format weibo."
        )
    unsplit = [sentence[0] for sentence in sentences if _is_unsplit(sentence)]
    if len(unsplit) > len(sentences) / 2:
        raise CorpusError(
            f"{unsplit[0].location}: a whole sentence, {excerpt(unsplit[0].token)}, is one token, "
            "so the entities' edges are lost. The annotation tool splits only at spaces: use its "
            "JSON export instead."
        )
    return to_records(sentences, report, are_words=_holds_words(tokens))


def _is_unsplit(sentence: list[Row]) -> bool:
    han = HAN.findall("".join(row.token for row in sentence))
    return len(han) >= _CLAUSE_LENGTH * len(sentence)


def _holds_words(tokens: list[str]) -> bool:
    """Whether the tokens are words, or are Chinese characters among whole Latin words."""
    words = [token for token in tokens if token.isalnum()]
    return any(
        sum(len(word) > 1 for word in group) > _LONG_WORD_SHARE * len(group)
        for group in (words, [word for word in words if word.isascii()])
    )

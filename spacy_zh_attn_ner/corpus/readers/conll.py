"""Reads CoNLL columns: a character or a word a row, with its tag and perhaps a polarity."""

from collections.abc import Iterator
from dataclasses import replace

from spacy_zh_attn_ner.corpus.columns import read_sentences
from spacy_zh_attn_ner.corpus.readers.weibo import has_positions
from spacy_zh_attn_ner.corpus.record import Record
from spacy_zh_attn_ner.corpus.report import Report
from spacy_zh_attn_ner.corpus.schemes import TagDecoder
from spacy_zh_attn_ner.corpus.tags import Sentence
from spacy_zh_attn_ner.corpus.words import HAN, holds_words
from spacy_zh_attn_ner.files.source import Source
from spacy_zh_attn_ner.util.errors import CorpusError, excerpt

# Chinese words average under two characters.
_CLAUSE_LENGTH = 4


def read(source: Source, report: Report) -> Iterator[Record]:
    sentences, tokens = read_sentences(source, report)
    if has_positions(tokens):
        raise CorpusError(
            f"{source.path}: tokens such as {excerpt(next(iter(tokens)))} end in their position "
            "in the word. Use --format weibo."
        )
    if sum(map(_is_unsplit, sentences)) > len(sentences) / 2:
        first = next(filter(_is_unsplit, sentences))
        raise CorpusError(
            f"{first.location}: a whole sentence, {excerpt(first.tokens[0])}, is one token, so the "
            "entities' edges are lost. The annotation tool splits only at spaces: use its JSON "
            "export instead."
        )
    decoder, are_words = TagDecoder(), holds_words(tokens)
    yield from _join_copies(decoder.decode(each, are_words=are_words) for each in sentences)
    decoder.report_repairs(report)


def _is_unsplit(sentence: Sentence) -> bool:
    return len(HAN.findall(sentence.text)) >= _CLAUSE_LENGTH * len(sentence.tokens)


def _join_copies(records: Iterator[Record]) -> Iterator[Record]:
    """PyABSA repeats a sentence for each of its aspects, and gives one polarity in each copy."""
    if (first := next(records, None)) is None:
        return
    spans = {(m.start, m.end): m for m in first.mentions or ()}
    for record in records:
        own = {(m.start, m.end): m for m in record.mentions or ()}
        polar = {span: mention for span, mention in own.items() if mention.sentiment}
        known = {span for span, mention in spans.items() if mention.sentiment}
        if record.text == first.text and polar and known and known.isdisjoint(polar):
            spans = own | spans | polar
        else:
            yield replace(first, mentions=list(spans.values()))
            first, spans = record, own
    yield replace(first, mentions=list(spans.values()))

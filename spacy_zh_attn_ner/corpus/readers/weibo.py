"""Reads Weibo NER: CoNLL rows whose token is a character followed by its position in the word."""

import re
from collections import Counter
from collections.abc import Iterator

from spacy_zh_attn_ner.corpus.columns import read_sentences
from spacy_zh_attn_ner.corpus.record import Record
from spacy_zh_attn_ner.corpus.report import Report
from spacy_zh_attn_ner.corpus.schemes import TagDecoder
from spacy_zh_attn_ner.corpus.tags import Sentence
from spacy_zh_attn_ner.files.source import Source
from spacy_zh_attn_ner.util.errors import CorpusError, excerpt

# The corpus has a pair of U+FFFD where an emoji once was.
_TOKEN = re.compile(r"(\ufffd+|.)[0-9]{1,3}")


def read(source: Source, report: Report) -> Iterator[Record]:
    sentences, tokens = read_sentences(source, report)
    if sentences and not has_positions(tokens):
        raise CorpusError(
            f"{source.path}: tokens do not end in their position in the word, as in '北0' and "
            "'京1'. Use --format conll."
        )
    decoder = TagDecoder()
    for sentence in sentences:
        yield decoder.decode(sentence._replace(tokens=list(_without_positions(sentence, report))))
    decoder.report_repairs(report)


def has_positions(tokens: Counter[str]) -> bool:
    positioned = Counter({token: n for token, n in tokens.items() if _TOKEN.fullmatch(token)})
    # Every word has a position 0, which sets these apart from a file of numbers and model names.
    return positioned.total() > tokens.total() / 2 and any(token[1:] == "0" for token in positioned)


def _without_positions(sentence: Sentence, report: Report) -> Iterator[str]:
    for index, token in enumerate(sentence.tokens):
        if not (match := _TOKEN.fullmatch(token)):
            cause = "token without a position, kept whole"
            report.repaired.add(cause, sentence.location_of(index), excerpt(token))
        yield match[1] if match else token

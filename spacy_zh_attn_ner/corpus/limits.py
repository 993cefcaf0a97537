"""The most that `convert` reads. Within these limits, its time grows in step with the input."""

from collections.abc import Iterable, Iterator

from spacy_zh_attn_ner.corpus.record import Record
from spacy_zh_attn_ner.files.source import Location
from spacy_zh_attn_ner.util.errors import CorpusError

MAX_TEXT_LENGTH = 2_000_000
# A DocBin has 24 bytes a token in one msgpack field, whose size has 32 bits.
MAX_CORPUS_LENGTH = 178_000_000
#: The lengths of one text's spans, added up.
MAX_SPANNED_LENGTH = 10 * MAX_TEXT_LENGTH
MAX_CORE_ENTITIES = 1_000
#: How many of a JSON row's fields are searched for annotation under an unknown key.
MAX_FIELDS_SEARCHED = 100


def within_limits(records: Iterable[Record]) -> Iterator[Record]:
    """Yields the records, and raises `CorpusError` at the first that passes a limit."""
    total = 0
    for record in records:
        length = len(record.text)
        if length > MAX_TEXT_LENGTH:
            raise text_too_long(record.location)
        if (total := total + length) > MAX_CORPUS_LENGTH:
            raise CorpusError(
                f"{record.location}: a .spacy file holds at most {MAX_CORPUS_LENGTH:,} characters. "
                "Split the input before this line."
            )
        spans = record.mentions or ()
        if sum(max(min(m.end, length) - max(m.start, 0), 0) for m in spans) > MAX_SPANNED_LENGTH:
            raise CorpusError(
                f"{record.location}: the text's spans add up to more than {MAX_SPANNED_LENGTH:,} "
                "characters. A span whose offsets cannot be read counts as the whole text."
            )
        yield record


def text_too_long(location: Location) -> CorpusError:
    return CorpusError(
        f"{location}: the text that starts here has more than {MAX_TEXT_LENGTH:,} characters. "
        "Split it into shorter texts."
    )

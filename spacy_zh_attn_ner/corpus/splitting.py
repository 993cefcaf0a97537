"""Ways to hold out dev and test splits from a corpus that comes without them."""

import hashlib
import math
import unicodedata
import zlib
from collections.abc import Callable, Iterator

from spacy_zh_attn_ner.corpus.record import Record
from spacy_zh_attn_ner.corpus.spool import Spool

#: Each record, after the name of its split.
type Assigned = Iterator[tuple[str, Record]]


def last_texts(records: Spool, dev: int) -> Assigned:
    """Holds out the last `dev` texts as the dev split."""
    for number, record in enumerate(records):
        yield "train" if number < len(records) - dev else "dev", record


def article_number(records: Spool, dev: int, test: int) -> Assigned:
    """Splits by article, numbered from 0 as they appear. `dev` and `test` are last digits."""
    numbers: dict[object, int] = {}
    for record in records:
        number = numbers.setdefault(record.article or record.location, len(numbers))
        yield {dev: "dev", test: "test"}.get(number % 10, "train"), record


def text_hash(records: Spool, dev: list[int], test: list[int]) -> Assigned:
    """Splits by the last digit of a CRC-32 of the text under any title. Repeats are left out."""
    splits = dict.fromkeys(dev, "dev") | dict.fromkeys(test, "test")
    seen = set()
    for record in records:
        body = record.text[record.body_start :].encode()
        if (digest := hashlib.sha256(body).digest()) not in seen:
            seen.add(digest)
            yield splits.get(zlib.crc32(body) % 10, "train"), record


def shuffle(records: Spool, seed: int, dev: float, test: float) -> Assigned:
    """Holds out shares of the labelled texts. Duplicates up to case or spacing stay together."""

    def shuffle_key(record: Record) -> bytes:
        plain = "".join(unicodedata.normalize("NFKC", record.text).casefold().split())
        return hashlib.sha256(f"{seed} {plain}".encode()).digest()[:8]

    keys = sorted({shuffle_key(record) for record in records if record.mentions is not None})
    n_dev, n_test = (math.ceil(share * len(keys)) for share in (dev, test))
    splits = dict.fromkeys(keys[: n_dev + n_test], "test") | dict.fromkeys(keys[:n_dev], "dev")
    return ((splits.get(shuffle_key(record), "train"), record) for record in records)


HOLD_OUTS: dict[str, Callable[..., Assigned]] = {
    "last_texts": last_texts,
    "article_number": article_number,
    "text_hash": text_hash,
    "shuffle": shuffle,
}

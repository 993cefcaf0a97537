"""Ways to hold out dev and test splits from a corpus that comes without them."""

from collections.abc import Callable

from spacy_zh_attn_ner.corpus.record import Record

Splits = dict[str, list[Record]]


def last_texts(records: list[Record], dev: int) -> Splits:
    return {"train": records[:-dev], "dev": records[-dev:]}


def article_number(records: list[Record], dev: int, test: int) -> Splits:
    """Numbers articles from 0 in order of appearance. `dev` and `test` are last digits."""
    splits: Splits = {"train": [], "dev": [], "test": []}
    numbers: dict[object, int] = {}
    for record in records:
        number = numbers.setdefault(record.article or record.place, len(numbers))
        splits[{dev: "dev", test: "test"}.get(number % 10, "train")].append(record)
    return splits


HOLD_OUTS: dict[str, Callable[..., Splits]] = {
    "last_texts": last_texts,
    "article_number": article_number,
}

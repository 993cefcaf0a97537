"""Checks the written corpus, and prints its shares of genres, labels and sentiments.

Run it in a checkout: python scripts/check_written.py [--against MODEL]
With a model, it also lists each span that the model labels otherwise and is sure of.
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence

import spacy
from written import NAMES, OPINIONS, TARGETED, TEXTS, UNLABELLED, read_list

from spacy_zh_attn_ner.corpus import read_clean
from spacy_zh_attn_ner.corpus.record import NO_ENTITY, Record
from spacy_zh_attn_ner.distill.labelling import speed_up
from spacy_zh_attn_ner.doc.extensions import SENTIMENTS
from spacy_zh_attn_ner.files.source import Source

WITH_SENTIMENT = {"PER", "ORG", "LOC", "PRODUCT", "WORK", NO_ENTITY}
VALUES = {"DATE", "MONEY", "PERCENT"}
SURE = 0.9


def faults(records: Sequence[Record]) -> Iterator[str]:
    firsts: dict[str, Record] = {}
    for record in records:
        if (first := firsts.setdefault(record.text, record)) is not record:
            yield f"{record.location}: repeats {first.location}"
        for span in record.mentions or ():
            permitted = {None} if span.label in VALUES else SENTIMENTS
            if span.label not in WITH_SENTIMENT | VALUES or span.sentiment not in permitted:
                yield f"{record.location}: {span.quote} has a wrong label or sentiment"
            if record.text[span.start] in "《@":
                yield f"{record.location}: {span.quote} starts with its mark"
    for path in sorted(path for f in (NAMES, OPINIONS, UNLABELLED) for path in f.glob("*.txt")):
        for line, count in Counter(map(str.strip, read_list(path))).items():
            if count > 1 or not line:
                yield f"{path}: {line!r} is blank or repeated"


def disagreements(records: Sequence[Record], model: str) -> Iterator[str]:
    speed_up(nlp := spacy.load(model))
    docs = nlp.pipe((each.text for each in records), batch_size=1000)
    for record, doc in zip(records, docs, strict=True):
        gold = {(s.start, s.end, s.label): s.sentiment for s in record.mentions or ()}
        for ent in doc.ents:
            found = f"{record.location}: {ent.text} as {ent.label_}"
            if (span := (ent.start_char, ent.end_char, ent.label_)) not in gold:
                if ent._.confidence >= SURE:
                    yield found
            elif gold[span] and ent._.sentiment_scores[gold[span]] <= 1 - SURE:
                yield f"{found}, {ent._.sentiment}"


def print_shares(title: str, counts: Counter[str]) -> None:
    shares = (f"{name} {count / counts.total():.0%}" for name, count in counts.most_common())
    print(f"{title}, of {counts.total():,}: {', '.join(shares)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", metavar="MODEL")
    model, records, problems = parser.parse_args().against, [], []
    for path in sorted([*TEXTS.glob("*.txt"), *TARGETED.glob("*.txt")]):
        own, report = read_clean(Source(path, "utf-8"), "inline")
        records += own
        problems += [report.problems()] if report.repaired or report.dropped else []
    spans = [span for record in records for span in record.mentions or ()]
    print_shares("Genres", Counter(record.location.path.stem for record in records))
    print_shares("Labels", Counter(span.label or "common noun" for span in spans))
    print_shares("Sentiments", Counter(span.sentiment for span in spans if span.sentiment))
    for line in disagreements(records, model) if model else ():
        print(line)
    if problems := [*problems, *faults(records)]:
        raise SystemExit("\n".join(problems))


if __name__ == "__main__":
    main()

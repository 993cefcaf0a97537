"""The teacher's opinion of each raw text, as a corpus that a student can train on."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from spacy.language import Language
from tqdm import tqdm

from spacy_zh_attn_ner.attributes import CORPUS_FORMAT, CORPUS_FORMAT_KEY, SOFT_KEY, store
from spacy_zh_attn_ner.batch.journal import Done, Journal, to_line
from spacy_zh_attn_ner.batch.loading import recognizers_of
from spacy_zh_attn_ner.corpus.docbin import Tokens, write_docbin
from spacy_zh_attn_ner.corpus.writing import to_tokens
from spacy_zh_attn_ner.decoding import Decoder
from spacy_zh_attn_ner.files import drafting
from spacy_zh_attn_ner.gold import SoftEntity
from spacy_zh_attn_ner.groups import batched
from spacy_zh_attn_ner.likely_spans import likely_mentions
from spacy_zh_attn_ner.sentiment import judge, likeliest
from spacy_zh_attn_ner.tokenizer import CharTokenizer

# Characters in one pass of the teacher, and so the most that a kill can cost.
BATCH_SIZE = 16_000
# Spans that are likelier than this cannot overlap. They are the text's entities.
SURE = 0.5


def label(teacher: Language, texts: Sequence[str], journal: Journal, target: Path) -> None:
    """The journal stays, so that another student, or more text, costs no second labelling."""
    pending = [row["text"] for row in journal.skip_done({"text": text} for text in texts)]
    total, left = sum(map(len, texts)), sum(map(len, pending))
    with tqdm(None, "Labelling", total, initial=total - left, unit=" characters") as bar:
        for batch in batched(pending, len, BATCH_SIZE, BATCH_SIZE):
            journal.extend(_opinions(teacher, batch))
            bar.update(sum(map(len, batch)))
    with drafting(target) as draft:
        write_docbin((_as_doc(**json.loads(line)) for line in journal), draft)


def _opinions(teacher: Language, texts: Sequence[str]) -> Done:
    pipe = recognizers_of(teacher)[-1]
    docs = list(pipe.upstream(map(CharTokenizer(teacher.vocab), texts)))
    scores = pipe.predict(docs)
    chain = Decoder(docs, scores, keep_presets=False).chain
    likely = likely_mentions(chain, scores.batch.stream, pipe.codec)
    verdicts = judge(scores, pipe.codec, [{each.offsets for each in own} for own in likely])
    for text, own, judged in zip(texts, likely, verdicts, strict=True):
        spans = [(*each.offsets, each.label, each.confidence) for each in own]
        moods = [likeliest(judged[each.offsets]) if judged else None for each in own]
        yield {"text": text}, to_line({"text": text, "spans": spans, "sentiments": moods})


def _as_doc(text: str, spans: list[SoftEntity], sentiments: list[str | None]) -> Tokens:
    data: dict[Any, Any] = {CORPUS_FORMAT_KEY: CORPUS_FORMAT, SOFT_KEY: spans}
    entities = []
    for (start, end, name, chance), sentiment in zip(spans, sentiments, strict=True):
        if chance > SURE:
            entities.append((start, end, name))
            store(data, start, end, name, sentiment=sentiment)
    return to_tokens(text, entities, data)

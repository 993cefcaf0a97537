"""Puts all that one pass of the network yields onto the Docs."""

from collections.abc import Sequence

from spacy.tokens import Doc

from spacy_zh_attn_ner.attributes import set_core, store
from spacy_zh_attn_ner.codec import Codec
from spacy_zh_attn_ner.core.describing import describe
from spacy_zh_attn_ner.core.ranking import Ranker
from spacy_zh_attn_ner.decoding import Decoder, set_entities
from spacy_zh_attn_ner.likely_spans import likely_mentions
from spacy_zh_attn_ner.scores import Scores
from spacy_zh_attn_ner.sentiment import judge, likeliest


def annotate(
    docs: Sequence[Doc],
    scores: Scores,
    codec: Codec,
    ranker: Ranker,
    threshold: float,
    keep_presets: bool,
) -> None:
    stream, decoder = scores.batch.stream, Decoder(docs, scores, keep_presets)
    # A fitted ranker knows what a near miss is worth. An unfitted one keeps to `doc.ents`.
    is_fitted = ranker.weights is not None
    near = likely_mentions(decoder.chain, stream, codec) if is_fitted else None
    entities, cores, spans = [], [], []
    for index, (doc, found) in enumerate(zip(docs, decoder.best_entities(codec), strict=True)):
        kept, added = set_entities(doc, [ent for ent in found if ent.confidence >= threshold])
        candidates = kept + (near[index] if near else added)
        core = ranker.rank(stream.folded(index), candidates, stream.folding)
        entities.append(kept + added)
        cores.append(core)
        mentions = kept + added + [mention for group, _ in core for mention in group.mentions]
        spans.append(dict.fromkeys(mention.offsets for mention in mentions))
    for index, (doc, verdicts) in enumerate(zip(docs, judge(scores, codec, spans), strict=True)):
        for start, end, label, *_ in entities[index] if verdicts else ():
            verdict = verdicts[start, end]
            values = {"sentiment": likeliest(verdict), "sentiment_scores": verdict}
            store(doc.user_data, start, end, label, **values)
        text, folded = stream.texts[index], stream.folded(index)
        set_core(
            doc, [describe(*ranked, text, folded, verdicts, is_fitted) for ranked in cores[index]]
        )

"""Puts all that one pass of the network yields onto the Docs."""

from collections.abc import Sequence

from spacy.tokens import Doc

from spacy_zh_attn_ner.core_entities.ranking import Ranker
from spacy_zh_attn_ner.core_entities.summary import describe
from spacy_zh_attn_ner.doc.extensions import set_core, store
from spacy_zh_attn_ner.model.candidates import likely_mentions
from spacy_zh_attn_ner.model.decoding import Decoder, set_entities
from spacy_zh_attn_ner.model.labels import Codec
from spacy_zh_attn_ner.model.scores import Scores
from spacy_zh_attn_ner.model.sentiment import judge, likeliest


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

"""The model that an extension starts from, which answers where the corpus is silent."""

from collections import Counter
from collections.abc import Collection, Sequence

from spacy.language import Language
from spacy.tokens import Doc

from spacy_zh_attn_ner.doc.extensions import get_value
from spacy_zh_attn_ner.doc.gold import Gold, as_entity
from spacy_zh_attn_ner.doc.nesting import inner_spans, parents_of
from spacy_zh_attn_ner.model.scores import Batch, Scores
from spacy_zh_attn_ner.model.sentiment import argmax
from spacy_zh_attn_ner.model.wrapper import Tagger


class Teacher:
    """A pipeline that is not trained, and in which only the component and its transformer run."""

    def __init__(self, nlp: Language, model: Tagger) -> None:
        self.nlp, self.model = nlp, model

    def annotate(self, golds: Sequence[Gold]) -> list[Doc]:
        return list(self.nlp.pipe(gold.text for gold in golds))

    def noun_labels(self, golds: Sequence[Gold], known: Collection[str]) -> list[str]:
        """The new labels in most of whose spans it finds no entity, such as parts or job titles."""
        votes: Counter[str] = Counter()
        for gold, doc in zip(golds, self.annotate(golds), strict=True):
            found = {i for ent in doc.ents for i in range(ent.start_char, ent.end_char)}
            for start, end, label in gold.entities:
                votes[label] += 1 if found.isdisjoint(range(start, end)) else -1
        return sorted(label for label in +votes if label not in known)

    def score(self, batch: Batch, answers: Sequence[Doc]) -> Scores:
        """Its scores for the student's own batch. `answers` hold its transformer's vectors."""
        return self.model.predict(batch._replace(docs=answers))


def with_answers(gold: Gold, answer: Doc) -> Gold:
    """The gold, with the teacher's entities and sentiments wherever it has none of its own."""
    entities, sentiments, soft = [*gold.entities], {**gold.sentiments}, {**gold.soft_sentiments}
    marked = {entity[:2] for entity in gold.entities}
    for ent in answer.ents:
        span = start, end = ent.start_char, ent.end_char
        rivals = [*gold.sentiments, *(marked - {span})]
        if any(a < end and start < b for a, b in rivals):
            continue
        if span not in marked:
            entities.append((start, end, ent.label_))
        if scores := get_value("sentiment_scores", ent):
            sentiments[span], soft[span] = argmax(scores), scores
    inner = gold.inner
    if inner is None and (found := inner_spans(answer)) is not None:
        parents = parents_of([*entities, *map(as_entity, found)])
        inner = [entity for entity, parent in parents.items() if parent and entity not in entities]
    return gold._replace(
        entities=sorted(entities), sentiments=sentiments, soft_sentiments=soft, inner=inner
    )

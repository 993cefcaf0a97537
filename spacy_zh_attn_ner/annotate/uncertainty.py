"""Measures how unsure a model is of each name that it finds in a text, or nearly finds."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from spacy.language import Language

from spacy_zh_attn_ner.annotate.fields import Fields, Row
from spacy_zh_attn_ner.annotate.loading import recognizers_of
from spacy_zh_attn_ner.doc.mentions import Mention
from spacy_zh_attn_ner.features.folding import without_blanks
from spacy_zh_attn_ner.model.candidates import candidate_mentions
from spacy_zh_attn_ner.util.arrays import Offsets

#: The uncertainty of each name, under its folded spelling.
type Uncertainties = dict[str, float]

# A marginal's last digits depend on its batch, and should not decide between two equal texts.
_DIGITS = 3


def measure_rows(fields: Fields, nlp: Language, rows: Sequence[Row]) -> list[Row]:
    """Each row under `row`, with the `uncertainties` of its text."""
    measured = measure(nlp, list(map(fields.text_of, rows)))
    return [{"row": row, "uncertainties": own} for row, own in zip(rows, measured, strict=True)]


def measure(nlp: Language, texts: Sequence[str]) -> list[Uncertainties]:
    """The uncertainties of the pipeline's last recognizer, for one batch of texts."""
    if not texts:
        return []
    pipe = recognizers_of(nlp)[-1]
    # What comes before it still runs: a transformer feeds it, and a dictionary settles names.
    docs = list(nlp.pipe(texts, disable=nlp.pipe_names[nlp.pipe_names.index(pipe.name) :]))
    decoder = pipe.decoder(docs, pipe.predict(docs))
    candidates = candidate_mentions(decoder.crf, decoder.packed, pipe.scheme, ignored=())
    return [by_name(own, decoder.packed.folded(index)) for index, own in enumerate(candidates)]


def by_name(candidates: Iterable[Mention], folded: str) -> Uncertainties:
    """Sums p(1 - p) over the labels of each span. A name counts once, where it is least sure."""
    by_span: dict[Offsets, float] = defaultdict(float)
    for mention in candidates:
        by_span[mention.offsets] += mention.confidence * (1 - mention.confidence)
    names: Uncertainties = {}
    for (start, end), uncertainty in by_span.items():
        name = without_blanks(folded[start:end])
        if (rounded := round(uncertainty, _DIGITS)) > names.get(name, 0):
            names[name] = rounded
    return names

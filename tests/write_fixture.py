"""Save every model, tiny, and a corpus, in the current format: python tests/write_fixture.py

Run it once for each new format. The archive of a released format never changes.
"""

import json
import shutil
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import spacy
from helpers import ROOT, confidences, example_of, examples_of, sentiment_examples, spans, teach
from models import MODELS, build, write_encoder

from spacy_zh_attn_ner.core_entities.salience import PRIOR
from spacy_zh_attn_ner.corpus import convert
from spacy_zh_attn_ner.doc.gold import Gold, as_entity
from spacy_zh_attn_ner.util.versions import MODEL_FORMAT

TEXT = "韩梅梅 去廣州。李雷住在北京，iPhone Pro很好"
ROWS = [
    {"text": "我在杭州", "spans": [[2, 4, "LOC"]]},
    {"text": "华为好", "spans": [{"start": 0, "end": 2, "label": "ORG", "sentiment": "positive"}]},
    {"text": "还没标注"},
    {"text": "手机", "spans": [], "core_entities": [{"text": "手机", "sentiment": "neutral"}]},
]


def write_vectors(folder):
    nlp, rng = spacy.blank("zh"), np.random.default_rng(0)
    for word in ("上海", "北京", "广州", "欢迎", "天气"):
        nlp.vocab.set_vector(word, rng.normal(size=8).astype("f"))
    nlp.to_disk(folder)
    return folder


def write_nested(folder, encoder):
    """A nested model, with a dictionary."""
    nlp = build("default", encoder, size=8)
    gold = Gold("韩梅梅去广州", [(0, 3, "PER"), (4, 6, "LOC")], [], inner=[(0, 1, "SURNAME")])
    examples = [example_of(nlp, gold)] * 4
    nlp.initialize(lambda: examples)
    teach(nlp, examples, 100)
    nlp.add_pipe("zh_attn_ner_dictionary", first=True).add_patterns(["iphonepro"])
    nlp.to_disk(folder)
    doc = nlp(TEXT)
    group = [[*as_entity(span), span._.confidence] for span in doc.spans["sc"]]
    assert {"SURNAME", "NAME"} <= {span[2] for span in group}
    return {"spans": spans(doc), "confidences": confidences(doc), "group": group}


def write_all(folder, scratch):
    encoder, vectors = write_encoder(scratch / "encoder"), write_vectors(scratch / "vectors")
    (scratch / "names.tsv").write_text("广州\tLOC\n韩梅梅\tPER\n", "utf-8")
    answers = {}
    for name in MODELS:
        paths = {"paths.vectors": str(vectors), "paths.char_vectors": str(encoder)}
        paths |= {"paths.gazetteer": str(scratch / "names.tsv")} if name == "accurate" else {}
        nlp = build(name, encoder, size=8, **({} if "bert" in name else paths))
        teach(nlp, examples_of(nlp) + sentiment_examples(nlp), 100)
        if name == "default":
            nlp.get_pipe("zh_attn_ner").ranker.weights = PRIOR._make(
                np.linspace(-1, 1, len(PRIOR)).tolist()
            )
        nlp.to_disk(folder / name)
        doc = nlp(TEXT)
        answers[name] = {
            "spans": spans(doc),
            "confidences": confidences(doc),
            "sentiments": [ent._.sentiment for ent in doc.ents],
            "sentiment_scores": [ent._.sentiment_scores for ent in doc.ents],
        }
        if name == "default":
            answers[name]["core_scores"] = [entity["score"] for entity in doc._.core_entities]
    answers["nested"] = write_nested(folder / "nested", encoder)
    (folder / "answers.json").write_text(json.dumps({"text": TEXT, "models": answers}))
    (scratch / "rows.jsonl").write_text("\n".join(map(json.dumps, ROWS)))
    convert(scratch / "rows.jsonl", folder / "corpus.spacy", "jsonl")


if __name__ == "__main__":
    with TemporaryDirectory() as folder, TemporaryDirectory() as scratch, chdir(scratch):
        write_all(Path(folder), Path())  # Relative, since a saved model names its sources.
        shutil.make_archive(ROOT / f"tests/fixtures/format-{MODEL_FORMAT}", "xztar", folder)

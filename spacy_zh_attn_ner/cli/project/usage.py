"""The program that `show` and the model card give as an example."""

import json
from typing import Any

_PROGRAM = """import spacy

nlp = spacy.load({model})
{ruler}for ent in nlp("李明去年在杭州加入了阿里巴巴").ents:
    print(ent.text, ent.label_, ent._.confidence, ent._.sentiment)"""
_RULER = """# It has no labels: it judges the entities that you give it.
nlp.add_pipe("entity_ruler", first=True).add_patterns([{"label": "ORG", "pattern": "阿里巴巴"}])
"""


def usage(model: str, meta: dict[str, Any]) -> str:
    ruler = "" if any(meta["labels"].values()) else _RULER
    return _PROGRAM.format(model=json.dumps(model, ensure_ascii=False), ruler=ruler)

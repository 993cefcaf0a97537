"""The licence and the credit that a model takes over from the one that it was made from."""

from typing import Any

from spacy_zh_attn_ner import READY

READY_CREDIT = {
    "name": "The ready pipeline of spacy-zh-attn-ner",
    "author": "The spacy-zh-attn-ner project",
    "license": "CC BY-SA 4.0",
}

type Meta = dict[str, Any]


def inherited_meta(base: Meta) -> Meta:
    """The part of a base's meta that still holds for a model that was trained from it."""
    meta = {key: base[key] for key in ("license", "sources", "requirements") if base.get(key)}
    if (base.get("name"), base.get("license")) == ("ready", READY_CREDIT["license"]):
        meta |= ready_credit()
    return meta


def ready_credit() -> Meta:
    """What the meta of a model that holds the ready pipeline's weights must say."""
    return {"license": READY_CREDIT["license"], "sources": [READY_CREDIT, *_ready_sources()]}


def _ready_sources() -> list[dict[str, str]]:
    """The rows of the table of sources in the ready pipeline's card."""
    section = (READY / "README.md").read_text("utf-8").partition("\n## Sources\n")[2]
    _, _, *rows = (line.split("|")[1:4] for line in section.splitlines() if line.startswith("|"))
    return [
        {"name": name.strip(), "author": credit.strip(), "license": licence.strip()}
        for name, credit, licence in rows
    ]

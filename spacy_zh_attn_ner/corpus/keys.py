"""The names that publishers give to the fields of JSON rows."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal

from spacy_zh_attn_ner.files.json_rows import JsonObject

type Role = Literal[
    "text",
    "tokens",
    "spans",
    "prompt",
    "start",
    "end",
    "length",
    "offsets",
    "label",
    "quote",
    "name",
    "sentiment",
    "other",
]

#: The keys of each role, the surest first. Letter case, spaces, hyphens and underscores are free.
SYNONYMS: dict[Role, str] = {
    # In a row:
    "text": "text original_text content sentence context raw_text sent document doc data "
    "文本 句子 内容 正文",
    "tokens": "tokens words chars characters token_list char_list",
    "spans": "spans entities ents entity_list entity_mentions mentions span_list ner ner_tags "
    "result_list label labels tags annotations annotation aspects targets 实体 标注",
    "prompt": "prompt",
    # In a span:
    "start": "start start_offset start_idx start_index start_pos start_position start_char "
    "char_start begin begin_offset begin_idx begin_index begin_pos from "
    "开始 起始 开始位置 起始位置",
    "end": "end end_offset end_idx end_index end_pos end_position end_char char_end stop to "
    "结束 结束位置",
    "length": "length len",
    "offsets": "entity_index index indexes indices char_span span offset offsets position "
    "positions pos loc range points 位置",
    "label": "label entity_type label_type entity_label entity_group ent_type label_name type "
    "tag labels category class 类型 类别 标签 实体类型",
    "quote": "text term mention entity_text entity_name span_text quote surface",
    # These hold the span's text in some files, and its label or an id in others.
    "name": "word value aspect target span content name entity 实体 名称",
    "sentiment": "sentiment polarity emotion 情感",
    # In a row, and known to hold no entities:
    "other": "relations meta metadata comments sents title core_entities options accept",
}


@lru_cache(maxsize=1024)
def _plain(key: str) -> str:
    return re.sub(r"[\s_-]", "", key).lower()


_RANKS = {
    role: {_plain(key): rank for rank, key in enumerate(keys.split())}
    for role, keys in SYNONYMS.items()
}


def has_role(key: str, *roles: Role) -> bool:
    return any(_plain(key) in _RANKS[role] for role in roles)


@lru_cache(maxsize=1024)
def _ranked(keys: tuple[str, ...], role: Role) -> list[str]:
    found = (key for key in keys if has_role(key, role))
    return sorted(found, key=lambda key: _RANKS[role][_plain(key)])


def fields(item: JsonObject, role: Role) -> Iterator[tuple[str, Any]]:
    """The keys and values that have the role and are not null, the surest first."""
    return ((key, item[key]) for key in _ranked(tuple(item), role) if item[key] is not None)


def value_of(item: JsonObject, role: Role) -> Any:
    return next((value for _, value in fields(item, role)), None)

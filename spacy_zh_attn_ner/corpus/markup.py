"""Finds the spans that are marked inside a line, in our own markup or in another tool's."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from spacy_zh_attn_ner.doc.extensions import NEGATIVE, NEUTRAL, POSITIVE

_SENTIMENTS = {"+": POSITIVE, "-": NEGATIVE, "0": NEUTRAL}

_HTML = (
    r"(?i:[abipqsu]|h\d|t[dhr]|[ou]l|li|em|strong|span|div|font|su[bp]|code|pre|small|big|center"
    r"|del|mark|table|body|html|script|style)>"
)
_PLAIN_LABEL = "PER|PERSON|LOC|LOCATION|GPE|ORG|PRODUCT|DATE|TIME|人名|地名|地点|机构名?"

_DIALECTS = (
    # Ours and Rasa's: [杭州](LOC), [杭州](LOC|+), [杭州](LOC:a synonym)
    r"\[(?P<quote0>[^\[\]]+)\](?P<gap>\s)?\((?![):]|mailto:|tel:|javascript:)(?P<label0>[\w.-]*)"
    r"(?:\|(?P<sentiment>[\w+-]+)|:[\w ]+)?\)",
    # Rasa's: [杭州]{"entity": "LOC"}, or [杭州][{"entity": "LOC"}]
    r"\[(?P<quote1>[^\[\]]+)\](?P<list>\[)?\{(?=[^{}]*\})"
    r'[^{}]*?"entity" *: *"(?P<label1>[\w.-]+)"[^{}]*\}(?(list)\])',
    # Boson's: {{LOC:杭州}}
    r"\{\{(?P<label2>[^\W\d][\w.-]*)[:：](?P<quote2>[^{}]+)\}\}",
    # YEDDA's: [@杭州#LOC*], or [$杭州#LOC*] for one that it suggested
    r"\[[@$](?P<quote3>[^\[\]]+)#(?P<label3>[\w.-]+)\*\]",
    # XML: <LOC>杭州</LOC>
    rf"<(?!{_HTML})(?P<label4>[^\W\d][\w.-]*)>(?P<quote4>[^<>\[\]{{}}]+)</(?P=label4)>",
)
_MARK = re.compile("|".join(_DIALECTS))
# What is left of a span whose brackets are broken.
_BROKEN = re.compile(
    r"""
    \]\( (?: [A-Z]+ (?![!-{~]) | [A-Z]+\) | \| )    # a label without its text, or never closed
    | \| [-+0] \)                                   # a sentiment without its span
    | \] [（(] (?=[A-Z|｜]) [A-Z]* [|｜]? [-+0]? ）    # full-width brackets
    | \] （ [A-Z]+ (?:\|.)? \)
    | \] \ * \[? \{ \ * "entity"
    | \{\{ [A-Za-z_]+ :
    | \# [\w.-]+ \*\] | \[@ [^\[\]\#]+ \# [A-Z]+
    """
    rf"| </ (?!{_HTML}) [A-Z][A-Z_.-]+ > | </? (?:{_PLAIN_LABEL}) >",
    re.VERBOSE,
)
# A Markdown link's target has a dot, as PER.NAM has. But its parts are not all capitalised names.
_DOTTED_LABEL = re.compile(r"[^\W\da-z][\w-]*(?:\.[^\W\da-z][\w-]*)+")
_ADDRESS = re.compile(r".*\.(?:com|cn|net|md|txt|pdf|html?|jpe?g|png|gif|docx?)", re.IGNORECASE)
# What posts put in brackets after a title or an emoticon: [哈哈](转).
_ASIDE = re.compile(r"转|轉|[转轉][发發载載帖贴自].*|[组多]?图|完|笑|原创|视频")
_USUAL_LABEL = re.compile("人|名|地|机构|组织|公司|品牌|产品|商品|作品|时间|日期|金额|职")


class Mark(NamedTuple):
    """A span with its markup, which runs from `start` to `end` in the line."""

    start: int
    end: int
    quote: str
    label: str
    sentiment: str | None
    is_doubtful: bool  # whether it may be ordinary text in brackets
    is_apart: bool  # whether a space comes before its label


def find_marks(line: str) -> Iterator[Mark]:
    for match in _MARK.finditer(line):
        dialect = next(n for n in range(len(_DIALECTS)) if match[f"quote{n}"])
        quote, label, sign = match[f"quote{dialect}"], match[f"label{dialect}"], match["sentiment"]
        may_be_text = dialect == 0 and not sign
        # After a space, round brackets more often hold a source or a number: [图] (CNN).
        is_apart = may_be_text and bool(match["gap"])
        if may_be_text and (_is_link_or_aside(label) or (is_apart and not label[0].isalpha())):
            continue
        if is_apart or (dialect == 4 and label.islower()):
            is_doubtful = not re.fullmatch(_PLAIN_LABEL, label.upper())
        else:
            is_doubtful = may_be_text and not _looks_like_label(label)
        yield Mark(*match.span(), quote, label, _SENTIMENTS.get(sign, sign), is_doubtful, is_apart)


def is_broken(text: str) -> bool:
    """Whether a text, with its spans' markup taken out, still has a part of some."""
    return bool(_BROKEN.search(text))


def _is_link_or_aside(label: str) -> bool:
    if "." in label:
        return not _DOTTED_LABEL.fullmatch(label) or bool(_ADDRESS.fullmatch(label))
    return bool(_ASIDE.fullmatch(label))


def _looks_like_label(label: str) -> bool:
    if label.isascii():
        return label[0].isalpha() and label not in ("url", "link")
    return bool(_USUAL_LABEL.search(label))

"""One labelled text, in every shape that `convert` reads."""

import json

TEXT = "沈若岚在临溪县开了青禾茶社。"
SPANS = [(0, 3, "PER"), (4, 7, "LOC"), (9, 13, "ORG")]
TAGS = ["B-PER", "I-PER", "I-PER", "O", "B-LOC", "I-LOC", "I-LOC", "O", "O"]
TAGS += ["B-ORG", "I-ORG", "I-ORG", "I-ORG", "O"]
WORDS = ["沈若岚", "在", "临溪县", "开", "了", "青禾", "茶社", "。"]
WORD_TAGS = ["B-PER", "O", "B-LOC", "O", "O", "B-ORG", "I-ORG", "O"]
CHARS = list(TEXT)


def each(shape):
    """A value for each span, made from its start, end, label and text."""
    return [shape(start, end, label, TEXT[start:end]) for start, end, label in SPANS]


def spans(key, shape, **text):
    return [{**(text or {"text": TEXT}), key: each(shape)}]


CLEAN = spans("spans", lambda s, e, t, q: {"start": s, "end": e, "label": t})
ROWS = {
    "entity_list": spans(
        "entity_list",
        lambda s, e, t, q: {"entity_index": {"begin": s, "end": e}, "entity_type": t, "entity": q},
    ),
    "type": spans("spans", lambda s, e, t, q: {"start": s, "end": e, "type": t}),
    "CMeEE": spans(
        "entities", lambda s, e, t, q: {"start_idx": s, "end_idx": e - 1, "type": t, "entity": q}
    ),
    "CMeEE-V2": spans(
        "entities", lambda s, e, t, q: {"start_idx": s, "end_idx": e, "type": t, "entity": q}
    ),
    "id first": spans("labels", lambda s, e, t, q: [f"T{s}", t, s, e, q]),
    "text first": spans("ner", lambda s, e, t, q: [q, t, [s, e - 1]]),
    "label first": spans("entities", lambda s, e, t, q: [t, s, e]),
    "inclusive triples": spans("entities", lambda s, e, t, q: [s, e - 1, t]),
    "tags": [{"text": TEXT, "labels": TAGS}],
    "characters": [{"text": CHARS, "labels": TAGS}],
    "tokens": [{"tokens": CHARS, "pos_tags": [1] * len(TEXT), "ner_tags": TAGS}],
    "words": [{"text": TEXT, "words": WORDS, "bio": WORD_TAGS}],
    "spaced": [{"text": " ".join(TEXT), "label": " ".join(TAGS)}],
    "word offsets": [{"tokens": WORDS, "entities": [[0, 1, "PER"], [2, 3, "LOC"], [5, 7, "ORG"]]}],
    "inclusive word offsets": [
        {"tokens": WORDS, "ner": [[0, 0, "PER"], [2, 2, "LOC"], [5, 6, "ORG"]]}
    ],
    "CCKS": spans(
        "entities",
        lambda s, e, t, q: {"start_pos": s, "end_pos": e, "label_type": t},
        originalText=TEXT,
    ),
    "W2NER": spans("ner", lambda s, e, t, q: {"index": [*range(s, e)], "type": t}, sentence=CHARS),
    "indexes as strings": spans(
        "ner", lambda s, e, t, q: {"index": [*map(str, range(s, e))], "type": t}, sentence=CHARS
    ),
    "UIE": each(
        lambda s, e, t, q: {
            "content": TEXT,
            "prompt": t,
            "result_list": [{"text": q, "start": s, "end": e}],
        }
    ),
    "CLUENER": [{"text": TEXT, "label": dict(each(lambda s, e, t, q: (t, {q: [[s, e - 1]]})))}],
    "by label": [{"text": TEXT, "entities": dict(each(lambda s, e, t, q: (t, [[s, e]])))}],
    "a row a span": each(lambda s, e, t, q: {"sentence": TEXT, "from": s, "to": e, "type": t}),
    "Rasa": spans("entities", lambda s, e, t, q: {"start": s, "end": e, "value": q, "entity": t}),
    "DataTurks": spans(
        "annotation",
        lambda s, e, t, q: {"label": [t], "points": [{"start": s, "end": e - 1, "text": q}]},
        content=TEXT,
    ),
    "start alone": spans("mentions", lambda s, e, t, q: {"offset": s, "mention": q, "tag": t}),
    "length": spans("entities", lambda s, e, t, q: {"offset": s, "length": e - s, "category": t}),
    "unknown key": spans("命名实体", lambda s, e, t, q: {"startIdx": s, "endIdx": e, "Type": t}),
}


def json_lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def marked(markup):
    return "{}在{}开了{}。".format(*each(lambda s, e, t, q: markup.replace("Q", q).replace("T", t)))


def columns(row):
    return "".join(row(char, tag) + "\n" for char, tag in zip(TEXT, TAGS, strict=True))


#: The format and the content of a file for each shape.
FILES = {name: ("jsonl", json_lines(rows)) for name, rows in ROWS.items()} | {
    "position last": ("conll", columns(lambda c, tag: f"{c} {'-'.join(tag.split('-')[::-1])}")),
    "CSV": ("conll", columns(lambda c, tag: f"{c},{tag}")),
    "zero for O": ("conll", columns(lambda c, tag: f"{c} {0 if tag == 'O' else tag}")),
    "quoted TSV": ("conll", columns(lambda c, tag: f'"{c}"\t"{tag}"')),
    "fenced": ("conll", "```text\n" + columns(lambda c, tag: f"{c} {tag}") + "```"),
    "brackets": ("inline", marked("[Q](T)")),
    "Rasa's synonyms": ("inline", marked("[Q](T:别名)")),
    "Rasa's JSON": ("inline", marked('[Q]{"entity": "T", "role": "x"}')),
    "Rasa's list": ("inline", marked('[Q][{"entity": "T"}]')),
    "spaced brackets": ("inline", marked("[Q] (T)")),
    "XML": ("inline", marked("<T>Q</T>")),
    "Boson": ("inline", marked("{{T:Q}}")),
    "YEDDA": ("inline", marked("[@Q#T*]")),
    "YEDDA's suggestions": ("inline", marked("[$Q#T*]")),
}

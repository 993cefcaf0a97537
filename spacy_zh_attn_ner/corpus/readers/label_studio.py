"""Reads Label Studio's JSON and JSON-MIN exports: https://labelstud.io/guide/task_format"""

from collections.abc import Iterator
from typing import Any

from spacy_zh_attn_ner.corpus.json_rows import RawSpan, as_name, as_offset, read_rows, to_annotation
from spacy_zh_attn_ner.corpus.record import Annotation, Record
from spacy_zh_attn_ner.corpus.report import Report
from spacy_zh_attn_ner.files.json_rows import JsonObject
from spacy_zh_attn_ner.files.source import Location, Source
from spacy_zh_attn_ner.util.errors import CorpusError, RowError, excerpt

_QUOTES_SOUGHT = 20
_OTHER_REGIONS = {"hypertextlabels", "paragraphlabels", "taxonomy"}


def read(source: Source, report: Report) -> Iterator[Record]:
    return read_rows(source, report, _record)


def _record(task: JsonObject, location: Location, report: Report) -> Record:
    if isinstance(task.get("data"), dict):
        data, regions = task["data"], _chosen_regions(task, location, report)
    elif "annotation_id" in task:
        data, regions = (
            task,
            [v for value in task.values() for v in _objects(value) if "labels" in v],
        )
    else:
        raise RowError('row is not a task, with its "data"')
    text = _find_text(data, regions or [])
    mentions = [
        each for region in regions or () for each in _mentions(region, text, location, report)
    ]
    return Record(location, text, None if regions is None else mentions)


def _chosen_regions(
    task: JsonObject, location: Location, report: Report
) -> list[JsonObject] | None:
    """The regions of the ground truth, or else of the last annotation. Predictions are ignored."""
    done = _objects(task.get("annotations") or task.get("completions"))
    done = [each for each in done if not each.get("was_cancelled") and not each.get("skipped")]
    if not done:
        return None
    versions = [
        _regions(each, location)
        for each in sorted(done, key=lambda each: bool(each.get("ground_truth")))
    ]
    if any(version != versions[-1] for version in versions):
        cause = "annotations differ: the ground truth, or else the last, is kept"
        report.doubtful.add(cause, location, excerpt(task["data"]))
    return versions[-1]


def _regions(annotation: JsonObject, location: Location) -> list[JsonObject]:
    """The labelled regions. A choice that shares a region's id is taken as its sentiment."""
    values = [
        (str(r.get("id")), r["value"])
        for r in _objects(annotation.get("result"))
        if isinstance(r.get("value"), dict)
    ]
    for _, value in values:
        if "start" in value and (kinds := value.keys() & _OTHER_REGIONS):
            raise CorpusError(
                f'{location}: a region has "{min(kinds)}", and only those with "labels" are read.'
            )
    choices = {
        id_: v["choices"]
        for id_, v in values
        if "start" in v and isinstance(v.get("choices"), list)
    }
    regions = [
        v | {"sentiment": next(iter(choices.get(id_, ())), None)}
        for id_, v in values
        if "labels" in v
    ]
    return sorted(regions, key=lambda region: str(region.get("start")))


def _find_text(data: JsonObject, regions: list[JsonObject]) -> str:
    """The field that holds the spans, since the export does not say which was labelled."""
    texts = {key: value for key, value in data.items() if isinstance(value, str) and value.strip()}
    if not texts:
        raise RowError("task has no text")
    quotes = [str(region.get("text")) for region in regions[:_QUOTES_SOUGHT]]
    return texts[
        max(texts, key=lambda k: (sum(q in texts[k] for q in quotes), k == "text", len(texts[k])))
    ]


def _mentions(
    region: JsonObject, text: str, location: Location, report: Report
) -> Iterator[Annotation]:
    quote = str(region.get("text") or "")
    if "\\n" in quote and quote not in text:
        quote = quote.replace("\\n", "\n")  # It escapes line breaks twice.
    start, end = as_offset(region.get("start")), as_offset(region.get("end"))
    span = RawSpan(region, start, end, quote=quote or None, sentiment=region.get("sentiment"))
    labels = region["labels"] if isinstance(region["labels"], list) else [region["labels"]]
    for label in labels or [None]:
        yield to_annotation(span._replace(label=as_name(label)), text, location, report)


def _objects(value: Any) -> list[JsonObject]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []

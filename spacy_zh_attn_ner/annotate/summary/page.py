"""Renders the summary as one HTML page that fetches nothing. All of the users' text is escaped."""

from collections import Counter
from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import read_text
from string import Template
from typing import Any

from spacy_zh_attn_ner.annotate.summary.tally import Counts, Entity
from spacy_zh_attn_ner.annotate.summary.trend import TONES, Timeline, tone_of
from spacy_zh_attn_ner.doc.extensions import NEGATIVE, NEUTRAL, POSITIVE
from spacy_zh_attn_ner.features.folding import ready_folding

#: The page has this many entities, and as many again of those that a dictionary found.
MAX_ENTITIES = 1000
MAX_GROUPS = 20
_QUOTES = {POSITIVE: "Praise 好评", NEGATIVE: "Blame 差评", NEUTRAL: "Neutral 中性"}


def render(title: str, entities: Sequence[Entity], n_texts: int, by: str | None) -> str:
    listed = [each for each in entities[MAX_ENTITIES:] if each.is_listed]
    shown = [*entities[:MAX_ENTITIES], *listed[:MAX_ENTITIES]]
    by_day: Counter[Any] = Counter()
    for entity in entities:
        by_day.update(entity.by_day)
    timeline = Timeline.of(day for day, _ in by_day)
    top = max((entity.total.mentions for entity in shown), default=1)
    labels = Counter(entity.label for entity in shown)
    note = f"{n_texts:,} texts 条文本 · {len(entities):,} entities 个实体"
    if len(shown) < len(entities):
        note += f" · {len(shown):,} are shown here, and a .csv or .xlsx summary has all"
    return Template(read_text(__package__, "page.html", encoding="utf-8")).substitute(
        title=escape(title),
        note=note,
        trend=f"<h2>Trend 趋势</h2>{timeline.draw(by_day)}" if timeline else "",
        labels="".join(f"<option>{escape(label)}</option>" for label, _ in labels.most_common()),
        entities="\n".join(_entity(entity, top, timeline, by) for entity in shown),
    )


def _entity(entity: Entity, top: int, timeline: Timeline | None, by: str | None) -> str:
    names = " ".join([*entity.spellings, ready_folding().name(entity.name), entity.id]).lower()
    label = escape(entity.label)
    details = "".join(_details(entity, timeline, by))
    return (
        f'<details data-names="{escape(names)}" data-label="{label}"><summary class="row">'
        f"<span><b>{escape(entity.name)}</b> <small>{label}</small></span>"
        f"{_figures(entity.total, top)}</summary><div>{details}</div></details>"
    )


def _figures(counts: Counts, top: int) -> str:
    tones: Counter[str] = Counter()
    for sentiment, count in counts.sentiments.items():
        tones[tone_of(sentiment)] += count
    bar = "".join(
        f'<i class="{tone}" style="width:{100 * tones[tone] / top:.2f}%"'
        f' title="{tones[tone]:,}"></i>'
        for tone in filter(tones.get, TONES)
    )
    net = (
        "" if counts.net_sentiment is None else f"{counts.net_sentiment:+z.0%}".replace("+0%", "0%")
    )
    cells = f"{counts.mentions:,}", f"{counts.texts:,}", f"{counts.core:,}", net
    return f'<span class="bar">{bar}</span>' + "".join(f"<span>{cell}</span>" for cell in cells)


def _details(entity: Entity, timeline: Timeline | None, by: str | None) -> Iterator[str]:
    if len(entity.spellings) > 1:
        spellings = (f"{name} ({count:,})" for name, count in entity.spellings.most_common(20))
        yield f"<p><small>Spellings 写法</small>{escape(', '.join(spellings))}</p>"
    quotes = entity.total.quotes
    for sentiment in [*filter(quotes.get, _QUOTES), *(s for s in quotes if s not in _QUOTES)]:
        before, mention, after = map(escape, quotes[sentiment].parts)
        heading = escape(_QUOTES.get(sentiment or "", sentiment or "Example 例句"))
        yield (
            f"<p><small>{heading} ({entity.total.sentiments[sentiment]:,})</small><span>{before}"
            f'<mark class="{tone_of(sentiment)}">{mention}</mark>{after}</span></p>'
        )
    if timeline and entity.by_day:
        yield timeline.draw(entity.by_day)
    largest = sorted(entity.by_group.items(), key=lambda pair: -pair[1].mentions)[:MAX_GROUPS]
    for group, counts in sorted(largest, key=lambda pair: pair[0]):
        name = f"<span><small>{escape(by or '')}</small> {escape(group)}</span>"
        yield f'<div class="row">{name}{_figures(counts, largest[0][1].mentions)}</div>'

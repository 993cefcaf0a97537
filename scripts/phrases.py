"""Short sentences that put each word of opinion beside a name or a noun."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from random import Random

import rjieba
from written import OPINIONS, read_list

type Names = Mapping[str, Sequence[str]]

NOUNS = (
    "服务 质量 做工 屏幕 外观 态度 环境 味道 物流 售后 系统 画面 剧情 包装 手感 性能 音质 "
    "设计 功能 效果 界面 信号 电池 按键 拍照 菜品 房间 客服 体验 配置"
)
RISES_AND_FALLS = 3600
CONTRASTS = 900
FRAMED_WORDS = 22_000
# By jieba's part of speech. N is a name, C a common noun and W the word.
FRAMES = {
    "a": "N很W CW C很W C太W了 C不W C不够W W的C C有点W C比较W",
    "z": "CW NW的",
    "i": "NW CW N真是W",
    "l": "NW CW",
    "v": "NW了 N被W N已W",
    "n": "N是W N的W",
}
# They would spell out the sentences that tests/test_ready.py checks.
_TESTED = re.compile("华为|海底捞")
_HAN = re.compile("[\u4e00-\u9fff]{2,4}")


def labelled(names: Names, rng: Random) -> list[str]:
    """Lines in the `inline` format, labelled by the lists that their words come from."""
    words = {path.stem: read_list(path) for path in OPINIONS.glob("*.txt")}
    predicates = {"+": words["praise"], "-": words["blame"], "0": words["neutral"]}

    def subject(mark: str) -> str:
        name, label = _name(names, rng)
        return f"[{name}]({label}|{mark})"

    def trend(mark: str) -> str:
        is_rise = rng.random() < 0.5
        things = words["good_things" if is_rise == (mark == "+") else "bad_things"]
        verb = rng.choice(words["rises" if is_rise else "falls"])
        return rng.choice(["", "", "的"]) + rng.choice(things) + verb

    def clause(mark: str) -> str:
        is_trend = mark != "0" and rng.random() < 0.4
        return subject(mark) + (trend(mark) if is_trend else rng.choice(predicates[mark]))

    lines = [subject(mark) + each for mark, own in predicates.items() for each in own]
    lines += [subject(mark) + trend(mark) for mark in rng.choices("+-", k=RISES_AND_FALLS)]
    for _ in range(CONTRASTS):
        first, second = map(clause, marks := rng.sample("+-0", 2))
        links = ["，", "，而", "，但", "，不过", " "] if "0" not in marks else ["，", " "]
        lines.append(first + rng.choice(links) + second)
    return [line + rng.choice(["", "。", "。", "！"]) for line in lines]


def unlabelled(vocabulary: Collection[str], names: Names, rng: Random) -> Iterator[str]:
    """The commonest words, each in a frame, for the teacher to label."""
    tagged = ((word, rjieba.tag(word)) for word in vocabulary if _HAN.fullmatch(word))
    framed = ((word, tags[0][1]) for word, tags in tagged if len(tags) == 1)
    wanted = (
        pair for pair in framed if pair[1] in FRAMES and (pair[1] != "n" or rng.random() < 0.2)
    )
    for word, tag in islice(wanted, FRAMED_WORDS):
        for frame in rng.sample(FRAMES[tag].split(), 3 if tag == "a" else 1):
            slots = {"N": _name(names, rng)[0], "C": rng.choice(NOUNS.split()), "W": word}
            yield "".join(slots.get(char, char) for char in frame)


def _name(names: Names, rng: Random) -> tuple[str, str]:
    label = rng.choice(["ORG", "ORG", "ORG", "PER", "PER", "PRODUCT", "LOC"])
    name = rng.choice(names[label])
    return _name(names, rng) if _TESTED.search(name) else (name, label)

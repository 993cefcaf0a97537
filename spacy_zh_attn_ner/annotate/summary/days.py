"""Reads the day from a date as exports write it. Only forms that cannot be misread count."""

import re
from contextlib import suppress
from datetime import date, datetime
from typing import Any

_YEAR_FIRST = re.compile(
    r"\s*((?:19|20)\d\d)\s*[-/.年]\s*(\d\d?)\s*[-/.月]\s*(\d\d?)[日号]?(?:[\sT]*\d\d?[:：时点].{0,24})?\s*"
)
# As Weibo's and Twitter's APIs have it: Tue May 31 17:46:55 +0800 2011.
_API = re.compile(r"\w{3} (\w{3} \d\d) \d\d:\d\d:\d\d [-+]\d{4} (\d{4})")


def day_of(value: Any) -> date | None:
    if isinstance(value, str):
        with suppress(ValueError):
            if match := _YEAR_FIRST.fullmatch(value):
                return date(*map(int, match.groups()))
            if match := _API.fullmatch(value):
                return datetime.strptime(" ".join(match.groups()), "%b %d %Y").date()
    return None

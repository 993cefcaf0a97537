"""Random dates, sums and percentages in their regular forms."""

from random import Random

FORMS = {
    "DATE": (
        "{year}年 {year}年{month}月 {year}年{month}月{day}日 {month}月{day}日 {month}月{day}号 "
        "{year}-{month:02}-{day:02} {year}/{month}/{day} {year}.{month}.{day} {month}月份 "
        "{year}年{month:02}月{day:02}日 {month}月{day}日{hour}时 "
        "{month}月{day}日{hour}:{minute:02} "
        "{month}月{day}日下午{month}点 今年{month}月 去年{month}月{day}日 {year}年底 {year}年上半年"
    ),
    "MONEY": (
        "{small}元 {large}元 {small}万元 {decimal}万元 {decimal}亿元 {small}亿美元 "
        "{large}美元 {small}块钱 {decimal}元 {large:,}元 {small}万欧元 {small}英镑 "
        "{large}日元 {decimal}亿港元 {large}元人民币 "
        "{small}余万元 {small}多元 ¥{large} ￥{decimal} ${small} {decimal}万亿元"
    ),
    "PERCENT": (
        "{percent}% {decimal}% {percent}％ {percent}.{digit}% 百分之{han} 百分之{han}十 {han}成"
    ),
}


def sample(label: str, count: int, rng: Random) -> list[str]:
    def fill(form: str) -> str:
        return form.format(
            year=rng.randint(1950, 2035),
            month=rng.randint(1, 12),
            day=rng.randint(1, 28),
            hour=rng.randint(0, 23),
            minute=rng.randint(0, 59),
            small=rng.randint(1, 999),
            large=rng.randint(1000, 99_999),
            decimal=rng.randint(1, 9999) / 100,
            percent=rng.randint(1, 99),
            digit=rng.randint(1, 9),
            han=rng.choice("二三四五六七八九"),
        )

    return [fill(rng.choice(FORMS[label].split())) for _ in range(count)]

"""Makes what the ready pipeline trains on beside the labelled texts, in assets/generated/.

Run it in a checkout, after `project fetch open`: python scripts/prepare.py [--vectors PATH]
"""

import argparse
import random
from pathlib import Path

import phrases
import sources
import values
from written import NAMES, read_list

from spacy_zh_attn_ner.features.pretrained import load_word_vectors

OUTPUT = Path("assets/generated")
VALUES_PER_LABEL = 3000


def write_lines(name: str, lines: list[str]) -> None:
    OUTPUT.mkdir(parents=True, exist_ok=True)
    (OUTPUT / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
    print(f"Wrote {OUTPUT / name}: {len(lines):,} lines, {sum(map(len, lines)):,} characters")


def as_rows(names: dict[str, list[str]]) -> list[str]:
    return [f"{name}\t{label}" for label, own in names.items() for name in own]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vectors", default="auto", help="as the project's vars.vectors")
    vectors = parser.parse_args().vectors.strip("'")  # weasel leaves the quotes on Windows.
    rng = random.Random(0)
    names = {path.stem: read_list(path) for path in sorted(NAMES.glob("*.txt"))}
    regular = {label: values.sample(label, VALUES_PER_LABEL, rng) for label in values.FORMS}
    write_lines("names.tsv", as_rows(names | regular))
    write_lines("gazetteer.tsv", as_rows(names | sources.name_lists()))
    write_lines("phrases.txt", phrases.labelled(names, rng))
    words = load_word_vectors("zh_core_web_md" if vectors == "auto" else vectors).rows
    write_lines("raw.txt", [*sources.raw_texts(rng), *phrases.unlabelled(words, names, rng)])


if __name__ == "__main__":
    main()

"""The workflow's `package` step, which builds a wheel with a model card."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import srsly
import typer
from spacy.cli.package import package as build_package

from spacy_zh_attn_ner.cli.project.usage import usage
from spacy_zh_attn_ner.evaluation.scorer import TITLES
from spacy_zh_attn_ner.files.output import replace_folder
from spacy_zh_attn_ner.training.credit import READY_CREDIT

_NOTES = """## Use

```python
{usage}
```

## Training and limits

It was trained as the run `{run}`, and knows only the labels and the kinds of text that it learned.
Its entities do not cross a line break. {sentiment} The data's own terms may apply to it.
The scores under Accuracy are on the dev split, which chose this checkpoint.
"""
_LICENCE = """
## Licence

It was trained further from the ready pipeline of spacy-zh-attn-ner, and so its weights are under
[CC BY-SA 4.0](https://creativecommons.org/licenses/by-sa/4.0/). If you pass it on, or a model that
you trained from it, keep that licence and this credit.

| Source | Credit | Licence |
| --- | --- | --- |
"""


def package(model: Path, output: Path, metrics: Path | None = None) -> None:
    """Run `spacy package`. The run weibo-default becomes the package zh_weibo_default."""
    output.mkdir(parents=True, exist_ok=True)
    name = re.sub(r"\W", "_", output.name, flags=re.ASCII).strip("_") or "model"
    meta: Any = srsly.read_json(model / "meta.json")
    meta["description"] = meta["description"] or "Chinese named-entity recognition."
    notes = _notes(f"{meta['lang']}_{name}", output.name, meta)
    meta["notes"] = notes + _licence(meta) + _test_scores(metrics)
    # `spacy package` deletes the old package before it builds the new one.
    with TemporaryDirectory(prefix=".", dir=output) as folder:
        srsly.write_json(meta_path := Path(folder, "meta.json"), meta)
        build_package(
            model, Path(folder), meta_path, name=name, create_sdist=False, create_wheel=True
        )
        (wheel,) = (path.relative_to(folder) for path in Path(folder).glob("*/dist/*.whl"))
        replace_folder(Path(folder, wheel.parts[0]), output / wheel.parts[0])
    typer.echo(f"Wrote {output / wheel}")


def _notes(package: str, run: str, meta: dict[str, Any]) -> str:
    classes = ", ".join(meta.get("performance", {}).get("sentiment_per_type", ()))
    sentiment = (
        f"It was scored on the sentiments {classes}." if classes else "No sentiment was scored."
    )
    return _NOTES.format(usage=usage(package, meta), run=run, sentiment=sentiment)


def _licence(meta: dict[str, Any]) -> str:
    """The credit that the licence of the ready pipeline's weights asks for."""
    if READY_CREDIT not in (sources := meta.get("sources") or []):
        return ""
    credited = (each for each in sources if {"name", "author", "license"} <= {*each})
    rows = "".join("| {name} | {author} | {license} |\n".format_map(each) for each in credited)
    return _LICENCE + rows


def _test_scores(metrics: Path | None) -> str:
    scores: Any = srsly.read_json(metrics) if metrics and metrics.exists() else {}
    rows = [
        f"| {title} | {100 * scores[key]:.2f} |"
        for key, title in TITLES.items()
        if scores.get(key) is not None
    ]
    return (
        "\n".join(["\n## Test scores\n", "| Score | % |", "| --- | --- |", *rows]) if rows else ""
    )

"""Puts a trained model into the package as the ready pipeline, in half precision.

Run it in a checkout: python scripts/ship.py training/ready/model-last
"""

import shutil
import sys
from importlib.metadata import version

import spacy
from safetensors.torch import load, save
from spacy.util import load_config

from spacy_zh_attn_ner import READY

MAX_BYTES = 20_000_000
META = {
    "name": "ready",
    "version": version("spacy-zh-attn-ner"),
    "description": "Chinese names, dates, sums and percentages, with a sentiment for each name.",
    "license": "CC BY-SA 4.0",
    "notes": "ready/README.md is the model card. It credits the sources.",
}


def ship(model: str) -> None:
    nlp = spacy.load(model)
    nlp.meta |= META
    nlp.config["paths"] = load_config("configs/ready.cfg")["paths"]
    nlp.to_disk(READY, exclude=["vocab"])
    # The strings that training met are of no use to a user.
    spacy.blank("zh").vocab.to_disk(READY / "vocab")
    weights = READY / "zh_attn_ner/model.safetensors"
    tensors = load(weights.read_bytes()).items()
    weights.write_bytes(
        save({name: t.half() if t.is_floating_point() else t for name, t in tensors})
    )
    # `spacy info` looks for it at the top of a package.
    shutil.copyfile(READY / "meta.json", READY.parent / "meta.json")
    size = sum(path.stat().st_size for path in READY.rglob("*"))
    if size > MAX_BYTES:
        raise SystemExit(f"{READY} takes {size:,} bytes, and may take {MAX_BYTES:,}.")
    print(f"Wrote {READY}: {size:,} bytes")


if __name__ == "__main__":
    ship(sys.argv[1])

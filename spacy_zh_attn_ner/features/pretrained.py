"""Read pretrained vectors. Only `initialize` needs them: a saved model holds its own copy."""

import json
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from spacy.util import get_package_path, is_package
from spacy.vocab import Vocab

from spacy_zh_attn_ner.files.hub import MIRROR_ADVICE, cache_first
from spacy_zh_attn_ner.files.source import Encodings, Source
from spacy_zh_attn_ner.util.errors import SetupError


class Vectors(NamedTuple):
    """A table of vectors, (row, width), with the row of each key."""

    rows: dict[str, int]
    table: NDArray[np.float32]


def load_char_vectors(source: str) -> Vectors:
    """Loads vectors from a word2vec text file, or a Hugging Face encoder's name or folder."""
    try:
        vectors = _read_word2vec(Path(source)) if Path(source).is_file() else _read_encoder(source)
        if not any(len(key) == 1 for key in vectors.rows):
            raise ValueError("none of its keys is a single character")
    except (OSError, ValueError, SafetensorError) as error:
        raise SetupError(
            f"Cannot read character vectors from '{source}': {error}\n"
            "Supply them with --paths.char_vectors PATH (a Hugging Face encoder's folder or a "
            "word2vec text file), or go without any pretrained vectors: --paths.vectors none.\n"
            'In the project: --vars.overrides "paths.char_vectors=PATH", or --vars.vectors none.'
        ) from None
    return vectors


def load_word_vectors(source: str) -> Vectors:
    """Loads a spaCy pipeline's vectors: a folder, an installed package, or a published one."""
    try:
        vocab = Vocab().from_disk(_find_vocab(source), exclude=["lookups"])
        rows = {vocab.strings[key]: row for key, row in vocab.vectors.key2row.items()}
        if not rows:
            raise ValueError("the pipeline has no table of word vectors")
    except (OSError, ValueError) as error:
        raise SetupError(
            f"Cannot read word vectors from '{source}': {error}\n"
            "Install them (python -m spacy download zh_core_web_md), name a pipeline's folder "
            "with --paths.vectors PATH, or go without and lose accuracy: --paths.vectors none.\n"
            "In the project: --vars.vectors PATH, or --vars.vectors none."
        ) from None
    return Vectors(rows, torch.as_tensor(vocab.vectors.data).numpy(force=True))


def reduce(table: NDArray[np.float32], width: int) -> NDArray[np.float32]:
    """Reduces the rows by PCA, at unit variance overall, and puts a row of zeros first.

    table: (row, any width)
    Returns: (1 + row, width)
    """
    rows = torch.nn.functional.normalize(torch.tensor(table, dtype=torch.float64), dim=1)
    rows -= rows.mean(dim=0)
    axes = torch.linalg.eigh(rows.T @ rows).eigenvectors.flip(1)[:, :width]
    reduced = rows @ axes
    reduced /= reduced.square().mean().sqrt().clamp(min=1e-12)
    return np.pad(reduced.float().numpy(), ((1, 0), (0, width - axes.shape[1])))


def _find_vocab(source: str) -> Path:
    if Path(source).exists():
        folder = Path(source)
    elif is_package(source):
        folder = get_package_path(source)
    else:
        folder = _download(f"spacy/{source}", "vocab/*")
    # A package keeps its pipeline one folder down.
    for found in (*folder.glob("vocab/vectors"), *folder.glob("*/vocab/vectors")):
        return found.parent
    raise ValueError("it is not a spaCy pipeline with vectors")


def _read_encoder(source: str) -> Vectors:
    files = "model.safetensors", "tokenizer.json", "vocab.txt"
    folder = Path(source) if Path(source).is_dir() else _download(source, *files)
    weights, tokenizer, vocab = (folder / name for name in files)
    if vocab.exists():
        tokens = vocab.read_text(encoding="utf-8").split("\n")
    else:
        entries = json.loads(tokenizer.read_bytes())["model"]["vocab"]
        # A WordPiece or BPE vocabulary maps tokens to rows; a Unigram one lists (token, score).
        is_map = isinstance(entries, dict)
        tokens = sorted(entries, key=entries.get) if is_map else [token for token, _ in entries]
    with safe_open(weights, "pt") as tensors:
        for name in tensors.keys():  # noqa: SIM118 (not a dict)
            if name.endswith("word_embeddings.weight"):
                table = tensors.get_tensor(name).float().numpy()
                return Vectors({token: row for row, token in enumerate(tokens)}, table)
    raise ValueError(f"{weights.name} has no word_embeddings table")


def _read_word2vec(path: Path) -> Vectors:
    """Reads only the single characters' vectors, so a file of millions of words costs little."""
    rows: dict[str, int] = {}
    table: list[list[float]] = []
    for location, line in Source(path).lines(Encodings()):
        if line[:1].isspace() or not line[1:2].isspace():
            continue
        values = line[1:].split()
        if location.line == 1 and len(values) == 1:  # The header: rows and width.
            continue
        try:
            table.append([float(value) for value in values])
        except ValueError as error:
            raise ValueError(f"line {location.line}: {error}") from None
        if len(values) != len(table[0]) or not np.isfinite(table[-1]).all():
            raise ValueError(f"line {location.line}: expected {len(table[0])} finite numbers")
        rows[line[0]] = len(table) - 1
    return Vectors(rows, np.array(table, dtype=np.float32))


def _download(repository: str, *patterns: str) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(cache_first(partial(snapshot_download, repository, allow_patterns=[*patterns])))
    except Exception as error:  # Its HTTP and Xet clients have errors of their own.
        raise OSError(f"the download failed: {error}\n{MIRROR_ADVICE}") from None

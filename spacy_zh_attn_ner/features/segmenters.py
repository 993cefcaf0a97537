"""Word segmenters. A model saves its segmenter, or enough to recognise it again."""

import re
import warnings
import zlib
from collections.abc import Mapping
from functools import cache, cached_property
from itertools import repeat
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol, runtime_checkable

import numpy as np
import rjieba

from spacy_zh_attn_ner.doc.boundaries import SENTENCE_MARKS
from spacy_zh_attn_ner.features.folding import Codes, to_text
from spacy_zh_attn_ner.features.words import POS_IDS, Words
from spacy_zh_attn_ner.util.errors import SetupError, require_extra

type Arrays = Mapping[str, np.ndarray]


@runtime_checkable  # spaCy checks the types in a config.
class Segmenter(Protocol):
    """Splits folded text into words, and stores its state as arrays."""

    #: What a packaged model must install beside us.
    requirements: tuple[str, ...]

    def __call__(self, codes: Codes) -> Words:
        """Words that cover the folded text, its spaces and line breaks too."""

    def initialize(self) -> None:
        """Fetch what a new model needs."""

    def to_arrays(self) -> Arrays: ...

    def from_arrays(self, arrays: Arrays) -> None: ...


class Jieba:
    """rjieba's words and parts of speech. Its dictionary is compiled into that package."""

    requirements: tuple[str, ...] = ()

    def __call__(self, codes: Codes) -> Words:
        tagged = _jieba().tag(to_text(codes))
        lengths = np.fromiter(map(len, map(itemgetter(0), tagged)), np.int64, len(tagged))
        pos_ids = map(POS_IDS.get, map(itemgetter(1), tagged), repeat(0))
        return Words(codes, lengths, np.fromiter(pos_ids, np.int64, len(tagged)))

    def initialize(self) -> None:
        self.dictionary = dictionary_fingerprint()

    def to_arrays(self) -> Arrays:
        return {"dictionary": np.array([self.dictionary], dtype=np.int64)}

    def from_arrays(self, arrays: Arrays) -> None:
        self.dictionary = int(arrays["dictionary"][0])
        if self.dictionary != dictionary_fingerprint():
            warnings.warn(
                "This model was trained with another rjieba dictionary than the installed one, "
                "so it will be less accurate. Install the rjieba it was trained with, or retrain.",
                stacklevel=2,
            )


class Pkuseg:
    """spacy-pkuseg's words, with no parts of speech. `model` is one of its names, or a folder."""

    requirements: tuple[str, ...] = ("spacy-pkuseg>=1.0.2",)
    FILES = ("features.msgpack", "weights.npz")
    # It drops whitespace, and needs memory for all that it is given at once.
    _PIECE = re.compile(rf"[^\s{SENTENCE_MARKS}]{{1,500}}|.", re.DOTALL)

    def __init__(self, model: str) -> None:
        require_extra("spacy_pkuseg", "pkuseg")
        self.model = model
        self.files: Arrays = {}

    def __call__(self, codes: Codes) -> Words:
        pieces = self._PIECE.findall(to_text(codes))
        lengths = [len(word) for piece in pieces for word in self._tool.cut(piece) or [piece]]
        return Words(codes, np.array(lengths, dtype=np.int64), np.zeros(len(lengths), np.int64))

    def initialize(self) -> None:
        try:
            tool = _load_pkuseg(self.model)
        except (OSError, ValueError, RuntimeError) as error:
            raise SetupError(
                f"Cannot read the pkuseg model '{self.model}': {error}\n"
                f"Name a folder that holds {' and '.join(self.FILES)}, or use rjieba's words."
            ) from None
        with TemporaryDirectory() as folder:
            tool.feature_extractor.save(folder)
            tool.model.save(folder)
            self.from_arrays({n: np.fromfile(Path(folder, n), np.uint8) for n in self.FILES})

    def to_arrays(self) -> Arrays:
        return self.files

    def from_arrays(self, arrays: Arrays) -> None:
        self.files = {name: arrays[name] for name in self.FILES}
        vars(self).pop("_tool", None)

    def __getstate__(self) -> dict[str, Any]:
        return {"model": self.model, "files": self.files}

    @cached_property
    def _tool(self) -> Any:
        with TemporaryDirectory() as folder:
            for name, data in self.files.items():
                data.tofile(Path(folder, name))
            return _load_pkuseg(folder)


@cache
def dictionary_fingerprint() -> int:
    """A checksum of rjieba's dictionary. It cannot be listed, so we probe it."""
    common = "中国人大学生会长江东南西北京山海天下一三不是的在有和王李张明华公司市"
    words = [first + second for first in common for second in common]
    answers = _jieba().tag("".join(words)), [_jieba().suggest_freq(word) for word in words]
    return zlib.crc32(repr(answers).encode())


@cache
def _jieba() -> rjieba.Jieba:
    # Our own instance: any caller can add words to the one behind rjieba's functions.
    return rjieba.Jieba()


def _load_pkuseg(model: str) -> Any:
    from spacy_pkuseg import pkuseg

    # Without its word list, which lives in the package and could change under a saved model.
    return pkuseg(model, user_dict=None)

"""Loads a job's pipeline, with its threshold and the user's dictionary."""

from pathlib import Path
from typing import Any, NamedTuple

import spacy
from spacy.language import Language
from spacy.util import is_package

from spacy_zh_attn_ner.files.checksums import digest
from spacy_zh_attn_ner.files.names import read_names
from spacy_zh_attn_ner.files.source import Encodings, Source
from spacy_zh_attn_ner.pipeline.recognizer import Recognizer
from spacy_zh_attn_ner.util.errors import SetupError

_ENCODING_ADVICE = "If you know its encoding, name it with --dictionary-encoding."


class PipelineOptions(NamedTuple):
    """The model to load, and the settings to apply to it."""

    model: str
    threshold: float | None = None
    dictionary: Path | None = None
    dictionary_encoding: str | None = None

    def load(self, encodings: Encodings | None = None) -> Language:
        """The pipeline. The dictionary's encoding is noted in `encodings`."""
        entries = []
        if self.dictionary:
            source = Source(self.dictionary, self.dictionary_encoding, advice=_ENCODING_ADVICE)
            entries = read_names(source, Encodings() if encodings is None else encodings)
        try:
            nlp = spacy.load(self.model)
        except (OSError, ValueError) as error:
            raise SetupError(f"Cannot load '{self.model}': {error}") from None
        if not (recognizers := recognizers_of(nlp)):
            raise SetupError(f"'{self.model}' has no zh_attn_ner component.")
        if self.threshold is not None:
            for pipe in recognizers:
                pipe.threshold = self.threshold
        if entries:
            # Under a name of its own, since the pipeline may have a dictionary already.
            dictionary: Any = nlp.add_pipe("zh_attn_ner_dictionary", "--dictionary", first=True)
            try:
                dictionary.add_entries(entries)
            except ValueError as error:
                raise SetupError(f"{self.dictionary} has a wrong token pattern: {error}") from None
        return nlp

    def absolute(self) -> PipelineOptions:
        """The same options with absolute paths."""
        is_folder = Path(self.model).exists() and not is_package(self.model)  # As spaCy decides.
        model = str(Path(self.model).absolute()) if is_folder else self.model
        return self._replace(model=model, dictionary=self.dictionary and self.dictionary.absolute())

    def paths(self, nlp: Language) -> list[Path]:
        """The model's folder and the dictionary."""
        return [path for path in (nlp.path, self.dictionary) if path]

    def fingerprint(self, nlp: Language) -> bytes:
        """A digest of the model's files, the dictionary and the settings."""
        files = [*sorted(nlp.path.rglob("*") if nlp.path else ()), *filter(None, [self.dictionary])]
        settings = f"{self.threshold!r}{self.dictionary_encoding or ''}"
        return digest(filter(Path.is_file, files)) + settings.encode()


def recognizers_of(nlp: Language) -> list[Recognizer]:
    return [pipe for _, pipe in nlp.pipeline if isinstance(pipe, Recognizer)]

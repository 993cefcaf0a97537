"""The versions of the stored formats. docs/architecture.md says when one must rise."""

MODEL_FORMAT = 5
CORPUS_FORMAT = 3


def require_format(what: str, version: int, newest: int) -> None:
    if version > newest:
        raise ValueError(
            f"{what} was saved in format {version}, and this spacy-zh-attn-ner reads formats up "
            f"to {newest}. Upgrade the package."
        )

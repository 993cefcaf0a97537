from spacy_zh_attn_ner.cli.convert import convert as convert_file
from spacy_zh_attn_ner.cli.project.table import converted_path, look_up


def convert(corpus: str) -> None:
    """Convert each split of the corpus to corpus/CORPUS/SPLIT.spacy."""
    entry = look_up(corpus)
    for split, source in entry.files.items():
        convert_file(source, converted_path(corpus, split), entry.format)

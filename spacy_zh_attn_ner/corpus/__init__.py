"""Annotated files to `.spacy` corpora: read, clean, write, report."""

from spacy_zh_attn_ner.corpus.conversion import convert
from spacy_zh_attn_ner.corpus.readers import READERS
from spacy_zh_attn_ner.corpus.report import CorpusError, Report

__all__ = ["READERS", "CorpusError", "Report", "convert"]

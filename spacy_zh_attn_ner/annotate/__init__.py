"""Annotating files of raw text: read, annotate, keep a journal, write."""

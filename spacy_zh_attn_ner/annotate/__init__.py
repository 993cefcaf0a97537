"""Annotates files of raw text, with a journal from which a job can resume."""

"""A Hugging Face encoder in spacy-transformers' `transformer` pipe. It needs that extra."""

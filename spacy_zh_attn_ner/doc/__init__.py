"""What is read from and kept on spaCy Docs: extensions, gold annotation, sentences, tokens."""

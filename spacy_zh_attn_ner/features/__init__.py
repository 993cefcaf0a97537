"""Text to arrays of ids: folding, words, vocabularies and pretrained vectors."""

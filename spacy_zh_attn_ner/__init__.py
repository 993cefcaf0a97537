"""Chinese named-entity recognition for spaCy. Entry points register everything."""

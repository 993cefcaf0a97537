"""The spaCy component: its factory, the pipe, its annotations and its saved files."""

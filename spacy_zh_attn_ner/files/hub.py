"""Reads from the Hugging Face Hub."""

from collections.abc import Callable

MIRROR_ADVICE = "If you cannot reach huggingface.co, set HF_ENDPOINT to a mirror of it."


def cache_first[T](load: Callable[..., T]) -> T:
    """Calls a loader of the Hub's, and lets it use the network only if the cache lacks a file.

    Left to itself it asks for the latest revision first, and waits where the Hub is blocked.
    """
    try:
        return load(local_files_only=True)
    except OSError:
        return load()

"""Finds what an article is about: clusters its mentions, ranks them, and describes the best."""

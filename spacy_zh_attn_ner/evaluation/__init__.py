"""Scores for entities, sentiment and core entities, and the HTML report."""

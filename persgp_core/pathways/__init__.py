"""Scores + gene sets -> enrichment."""

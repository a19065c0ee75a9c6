"""Rank and decompose pairwise results, given as files or pandas objects."""

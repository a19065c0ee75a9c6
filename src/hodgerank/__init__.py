"""Rank things from pairwise results, and say how far to trust the ranking."""

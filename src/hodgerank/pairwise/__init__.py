"""Ranking any pairwise data: `rank`, `decompose`, the voting rules, and their readers."""

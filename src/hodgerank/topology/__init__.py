"""HodgeRank on any pairwise data: complexes, scores and inconsistency."""

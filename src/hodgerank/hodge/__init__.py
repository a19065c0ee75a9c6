"""HodgeRank for any pairwise results, over pandas objects."""

"""The rules of Young (1986), Optimal Ranking and Choice from Pairwise Comparisons."""

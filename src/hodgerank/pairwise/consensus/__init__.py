"""Young's rules for ranking and choice (Optimal Ranking and Choice from Pairwise Comparisons,
1986).
"""

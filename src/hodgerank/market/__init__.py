"""Fit chances of winning to the runners' features, test them against the odds, and simulate bets on them."""

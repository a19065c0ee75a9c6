"""Fit the chances of a market's outcomes, test them against its odds, and simulate bets on them."""

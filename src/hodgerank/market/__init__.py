"""Win probabilities from features of the runners, tested against the odds, and bets on them."""

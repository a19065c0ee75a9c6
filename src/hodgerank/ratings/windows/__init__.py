"""The thesis's ratings: a HodgeRank solve on each day's window of results."""

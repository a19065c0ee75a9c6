"""Contests: who met whom, when, with what result and at what odds."""

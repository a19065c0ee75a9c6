"""Reading pairs and ballots."""

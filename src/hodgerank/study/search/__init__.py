"""The search for a rating's best settings on the training dates."""

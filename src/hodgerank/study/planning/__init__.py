"""Planning a run: check the input, keep what is still valid, and share the rest among jobs."""

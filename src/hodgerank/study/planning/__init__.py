"""Planning a study: check the input, fill in the settings, and share the days among batches."""

"""The stages of a study. Each is a function from data to data, and touches no file."""

"""The study as functions that take and return DataFrames."""

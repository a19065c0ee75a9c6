"""Formats with a row for each match."""

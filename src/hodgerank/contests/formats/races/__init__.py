"""Formats with a row for each entrant of a race."""

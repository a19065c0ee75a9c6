"""The file formats and spellings of each source of results."""

"""The stages of a study, each of which reads files and writes files."""

"""The stages of the racing study, each from files to files."""

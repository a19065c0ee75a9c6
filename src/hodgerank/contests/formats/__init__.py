"""The formats of results. Each turns a file into entries; `interface` says how."""

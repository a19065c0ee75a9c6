"""The study on one page that opens offline, and its figures."""

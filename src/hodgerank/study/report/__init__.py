"""The study's report: one offline page, and its figures."""

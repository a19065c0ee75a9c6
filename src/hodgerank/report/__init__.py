"""The study on one page that opens offline."""

from hodgerank.report.page import write_report

__all__ = ["write_report"]

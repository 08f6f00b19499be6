"""`report.html`: what a model scored, and where it errs."""

from .contents import TestSet, report_page

__all__ = ["TestSet", "report_page"]

"""Whole pages: a scan, a comparison, an evaluation."""

"""Wavelet methods, for a table and for a series."""

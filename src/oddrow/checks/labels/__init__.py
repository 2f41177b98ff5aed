"""Checks of categories, codes, keys and text."""

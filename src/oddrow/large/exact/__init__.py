"""Exact neighbour scores of a table that no worker holds whole."""

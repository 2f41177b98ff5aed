"""Rows that are far from the others in all their columns taken together."""

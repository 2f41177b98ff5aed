"""Saved models: one zip of JSON and plain arrays."""

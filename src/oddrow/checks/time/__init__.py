"""Checks of a value against its own history, and of a batch against the earlier ones."""

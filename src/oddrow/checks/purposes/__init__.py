"""What each column is for. This is settled once, before any check."""

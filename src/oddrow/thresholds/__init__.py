"""From scores to flags, for any detector, with no refit."""

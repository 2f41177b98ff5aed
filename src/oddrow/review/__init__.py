"""From flags to decisions: record what a reviewer decided, and apply it to a copy."""

"""From flags to decisions: export rows, record what a reviewer decided, and apply it."""

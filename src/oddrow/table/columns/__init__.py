"""From raw cells to kinds, roles and missing-value codes."""

"""Read files and frames, give each column a role, and encode cells as arrays."""

"""Methods that work from clusters of rows."""

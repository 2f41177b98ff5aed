"""From bytes to raw cells, one format a file."""

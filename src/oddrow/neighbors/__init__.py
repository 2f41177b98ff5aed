"""One exact neighbour engine: the k nearest, or all within a radius."""

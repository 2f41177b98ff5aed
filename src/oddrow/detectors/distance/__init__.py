"""Methods that work from distances to other rows."""

"""Methods that cut, project or rebuild rows."""

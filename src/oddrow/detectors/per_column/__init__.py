"""Methods that judge each column on its own."""

"""Split a table into pieces that can be read on their own."""

"""One method a file, over one base class and one registry."""

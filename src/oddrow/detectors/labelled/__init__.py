"""Methods that learn from rows known to be normal or odd."""

"""Write rows with their scores."""

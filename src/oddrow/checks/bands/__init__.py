"""Labels that follow from a row's numbers: an age group from the age, a species from its sizes."""

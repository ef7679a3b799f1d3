"""Parse cells as numbers, dates and test conditions."""

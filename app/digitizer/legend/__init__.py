"""Find legends, and read their entries."""

"""Read lab tables as records, and write records as tables."""

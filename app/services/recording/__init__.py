"""Measurements into the log: imports, corrections, retractions and confirmations."""

"""Melting points from composition, and their trend over time."""

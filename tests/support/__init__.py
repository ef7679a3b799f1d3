"""Builders and fixtures that tests and benchmarks share."""

"""Refit models, hold contests, and choose the live versions."""

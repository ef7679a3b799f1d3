"""Check digitised curves, and draw them for a person to review."""

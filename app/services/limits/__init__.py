"""The limits that a plant sets, and the verdicts on them."""

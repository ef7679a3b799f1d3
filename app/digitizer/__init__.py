"""Plot images to curves."""

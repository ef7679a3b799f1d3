"""Find the panels of a picture, and calibrate their axes."""

"""Load a picture, and read the words on it."""

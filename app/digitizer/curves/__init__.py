"""Turn traced strokes into whole, named curves."""

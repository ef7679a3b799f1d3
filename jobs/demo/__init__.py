"""A plant's story, on the papers' materials and simulated measurements."""

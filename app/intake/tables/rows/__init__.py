"""Turn rows into samples, analyses, tests and recipes."""

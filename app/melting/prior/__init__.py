"""The shipped melting prior, and how it is built."""

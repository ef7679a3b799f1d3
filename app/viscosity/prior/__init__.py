"""The shipped viscosity prior, and how it is built."""

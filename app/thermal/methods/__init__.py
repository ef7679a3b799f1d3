"""The ways to predict a blend from its components and from measured blends."""

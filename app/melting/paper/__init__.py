"""The grey models and networks of Pai et al. (2011)."""

"""Ash compositions, blending and the operators' ratios."""

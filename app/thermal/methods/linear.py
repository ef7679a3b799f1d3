"""Fuels that burn as if each were alone."""

from app.thermal.methods.base import blend_method
from app.thermal.physics import linear_mix

LINEAR_MIX = blend_method(
    "linear_mix",
    "The components' curves, weighted by their shares.",
    lambda runs, seed: {},
    linear_mix,
)

"""Slag viscosity from composition and temperature."""

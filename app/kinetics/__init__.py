"""Activation energies, and TG curves at heating rates that were not measured."""

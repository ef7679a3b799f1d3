"""TG and DTG curves of fuels and their blends."""

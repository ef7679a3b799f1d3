"""Turn results into what the templates show."""

"""Read thermobalance exports and digitised plots as TG runs."""

"""Each model bound to the lab: what it trains on, and what it says of a material."""

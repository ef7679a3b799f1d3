"""What is solid in a slag: the liquidus, and the crystals that form below it."""

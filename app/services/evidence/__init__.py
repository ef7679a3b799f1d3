"""What the lab knows of a material beyond a model's number: readings, age and conflicts."""

"""From predictions to decisions: the best recipe, trial recipes, and what to measure next."""

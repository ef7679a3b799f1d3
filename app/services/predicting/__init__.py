"""Answer questions about materials, recipes and tables with the live versions."""

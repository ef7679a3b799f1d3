"""Find the legend's markers on the plot."""

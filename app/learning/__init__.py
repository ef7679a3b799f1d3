"""What the models share: the method interface, folds, contests, intervals, networks."""

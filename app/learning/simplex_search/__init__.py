"""Search the recipes of several materials for the best one."""

"""Commands. Each imports its service when it runs, so that start-up stays quick."""

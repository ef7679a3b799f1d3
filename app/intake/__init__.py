"""People's files to checked records."""

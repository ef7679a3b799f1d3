"""Find the table in a sheet, whichever way it is laid out."""

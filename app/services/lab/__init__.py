"""The measurements in force at one position in the log, and what follows from them."""

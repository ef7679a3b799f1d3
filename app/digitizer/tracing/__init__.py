"""Follow the ink of a panel, colour by colour."""

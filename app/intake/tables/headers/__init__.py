"""Parse headers: names, units and qualifiers."""

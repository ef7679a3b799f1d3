"""Schema, transactions and queries."""

"""Use cases: record, train, predict, plan and review."""

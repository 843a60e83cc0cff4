"""The two papers' experiments. Each gives figures, their numbers, and claims with verdicts."""

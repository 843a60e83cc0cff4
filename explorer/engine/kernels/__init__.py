"""Array operations: `generic.py` has the formulas, and the other modules their fast paths."""

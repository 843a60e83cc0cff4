"""A run: its recipe, its data, its measures and its file."""

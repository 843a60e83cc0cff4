"""Plans, and the weights that they lead to at any step."""

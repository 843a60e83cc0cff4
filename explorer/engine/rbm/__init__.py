"""The restricted Boltzmann machine. `rule.py` is its whole learning rule."""

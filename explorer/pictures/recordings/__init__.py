"""The pictures of a spike recording. `figures/recordings.py` makes them from its answers."""

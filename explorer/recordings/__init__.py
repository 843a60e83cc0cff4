"""Questions that are asked of a spike recording."""

"""Data sets: the named ones, users' files, and their preprocessing."""

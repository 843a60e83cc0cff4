"""Workspaces: runs that are steered by commands and seen through frames.

All but `files/` and `serving/` is the core, which needs only NumPy and so runs in a browser too.
"""

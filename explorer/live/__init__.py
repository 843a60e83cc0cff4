"""Workspaces: runs that are steered by commands and seen through frames. No UI package is here."""

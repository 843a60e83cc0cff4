"""Matplotlib versions of the pictures, for export and for the papers."""

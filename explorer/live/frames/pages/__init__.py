"""The pictures that only one page has."""

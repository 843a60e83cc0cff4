"""The static site: the same pages, with their Python in each visitor's browser."""

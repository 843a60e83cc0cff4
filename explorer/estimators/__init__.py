"""Thin scikit-learn adapters over runs."""

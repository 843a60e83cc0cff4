"""Sweeps, the two papers' experiments, and figures for print."""

"""Runs that can be steered while they train, their snapshots, and the CPU that they share."""

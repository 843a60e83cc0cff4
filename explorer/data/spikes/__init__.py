"""Spike times, the formats that hold them, and counting them in bins."""

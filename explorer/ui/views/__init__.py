"""Views. Each draws a snapshot, and knows nothing of training."""

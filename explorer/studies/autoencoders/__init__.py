"""Goh's bias against the usual ways to make an autoencoder sparse."""

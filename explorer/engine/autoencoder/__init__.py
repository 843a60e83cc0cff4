"""A sparse autoencoder whose mask is the hard form of Goh's targets."""

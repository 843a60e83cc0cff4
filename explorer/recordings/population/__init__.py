"""Does an RBM describe which units fire together in a bin? Its rivals are simpler models."""

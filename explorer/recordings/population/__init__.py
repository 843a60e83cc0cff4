"""Does an RBM describe which units fire together in a bin? Its rivals are simpler models."""

MODEL_NAMES = {"independent": "Independent", "pairwise": "Pairwise", "rbm": "RBM"}

"""Cell assemblies: groups of a recording's units that fire together.

Here a unit is a recorded neuron. The RBM's own are always called hidden units.
"""

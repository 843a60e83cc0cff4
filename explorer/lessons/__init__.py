"""Teaching material: the pages' prompts, Figure 2's grids and the notebooks' self-checks."""

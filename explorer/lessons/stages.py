"""The stages of one update, in the order of the Algorithm page."""

STAGES = {  # each array's symbol, its equation, and what happens
    "v_pos": (
        "V⁺",
        "a batch of data",
        "Take a batch of digits. These are the first 12 of its 100.",
    ),
    "h_pos": (
        "H⁺",
        "= sigm(b + V⁺W)",
        "Each unit (a row) answers each digit (a column). Dark is active.",
    ),
    "targets": (
        "P",
        "= rank(H⁺)<sup>1/μ − 1</sup>",
        "Rank the answers. Only the strongest get a target near 1.",
    ),
    "s": ("S", "= φP + (1−φ)H⁺ − λH⁺(1−H⁺)", "Blend in the targets, and take off the L1 cost."),
    "v_neg": (
        "V⁻",
        "∼ sigm(c + <i>h</i>Wᵀ), <i>h</i> ∼ H⁺",
        "Sample the units from H⁺, never from S, and reconstruct.",
    ),
    "h_neg": ("H⁻", "= sigm(b + V⁻W)", "The units answer the reconstructions."),
    "delta_w": (
        "ΔW",
        "= ε(⟨V⁺S⟩ − ⟨V⁻H⁻⟩)",
        "Move each filter towards the data that S credits it with, "
        "and away from the reconstructions.",
    ),
}

""" "Predict, then try" prompts. The tests run each one and check its outcome."""

from explorer.runs.families.family import Prompt

# The Explore page's are those of the family that it shows.
PROMPTS = {
    "concepts": (
        Prompt(
            "selective-only",
            "Every unit answers the same two examples. Is that selective, sparse, or both?",
            "Selective only. Each row's ratio is 0.2, but those two columns have a ratio of 1.",
            {"grid": "c"},
        ),
        Prompt(
            "sparse-only",
            "The same two units answer every example. Is that selective, sparse, or both?",
            "Sparse only. Each column's ratio is 0.2, but those two rows have a ratio of 1.",
            {"grid": "d"},
        ),
        Prompt(
            "half",
            "Rank a random grid with μ = 0.5. What shape is the target curve?",
            "A straight line: each target equals its rank, so the targets average 0.5.",
            {"grid": "random", "mu": 0.5},
        ),
    ),
    "algorithm": (
        Prompt(
            "phi-zero",
            "Set φ = 0 and λ = 0. Which picture does S become?",
            "S is exactly H⁺, so this update is plain contrastive divergence.",
            {"phi": 0.0, "lam": 0.0},
        ),
        Prompt(
            "phi-one",
            "Set φ = 1. Which picture does S become, and does V⁻ change?",
            "S is P. V⁻ stays as it was, because the chain starts from H⁺ and never from S.",
            {"phi": 1.0, "lam": 0.0},
        ),
        Prompt(
            "l1",
            "Set φ = 0 and λ = 1. Which activations does L1 lower most?",
            "The undecided ones, near 0.5. Those near 0 or 1 hardly move.",
            {"phi": 0.0, "lam": 1.0},
        ),
    ),
    "compare": (
        Prompt(
            "domains",
            "Bias one domain only. What happens to the histogram of the other?",
            "It is wider than with both: sparsity alone leaves units uneven, "
            "and selectivity alone leaves examples uneven.",
            {"preset": "domains"},
        ),
        Prompt(
            "penalties",
            "The mean-activity penalties reach a similar mean. "
            "Are their population histograms as narrow?",
            "No. They never look across units, so some examples excite many units and others few.",
            {"preset": "penalties"},
        ),
        Prompt(
            "cost",
            "Lower μ from 0.3 to 0.01. What does the sparser code cost?",
            "Reconstruction: its error rises at each step down in μ.",
            {"preset": "mu"},
        ),
    ),
    "deep": (
        Prompt(
            "no-cost",
            "Take the L1 cost away (λ = 0). What happens to each layer's rate?",
            "Every layer's rate is higher than at λ = 0.1: more units answer each digit.",
            {"lam": 0.0},
            compared_with={},
        ),
        Prompt(
            "high-cost",
            "Raise λ to 0.4. What is paid for the smaller rate?",
            "Distortion: every layer's reconstruction is worse than at λ = 0.1.",
            {"lam": 0.4},
            compared_with={},
        ),
    ),
}

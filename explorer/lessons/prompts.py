""" "Predict, then try" prompts. The tests run each one and check its outcome."""

from typing import Any, NamedTuple


class Prompt(NamedTuple):
    name: str
    question: str
    outcome: str
    controls: dict[str, Any]  # as in a link to the page


PROMPTS = {
    "explore": (
        Prompt(
            "bias-off",
            "Turn the bias off (φ = 0). Which way do the two histograms move?",
            "Both move right: the mean ratios go from about 0.1 to over 0.2.",
            {"phi": 0.0},
        ),
        Prompt(
            "tiny-mu",
            "Ask for μ = 0.001 with batches of 100. Will 0.1% of the units be active?",
            "No. The top example always gets a target of 1, so the mean target is 1%, "
            "and the activity is higher still.",
            {"mu": 0.001},
        ),
        Prompt(
            "large-lambda",
            "Use the L1 cost alone, at λ = 2. Do the units become more and more selective?",
            "No. Most fall silent, and a silent unit gets no gradient to bring it back.",
            {"phi": 0.0, "lam": 2.0},
        ),
        Prompt(
            "photographs",
            "The same rule on patches of photographs. What will the filters look like?",
            "Most become small oriented edges, like the Gabor functions that describe cells in V1.",
            {"data": "photos", "mu": 0.02, "phi": 1.0},
        ),
        Prompt(
            "bars",
            "These pictures are made of 16 bars. A plain RBM finds none. Will a biased one?",
            "It finds all 16 within 1,000 steps, and reconstructs as well. "
            "Choose the preset Plain RBM to compare.",
            {"data": "bars", "mu": 0.02, "phi": 0.1},
        ),
        Prompt(
            "top-k",
            "An autoencoder keeps each digit's top 4 of 256 units. Will all of them be used?",
            "No. About half die and are crossed out. Set the bias domain to both, and most return.",
            {"family": "autoencoder", "n_components": 256, "mu": 0.016, "bias": "sparsity"},
        ),
        Prompt(
            "superposition",
            "These data mix 96 features in only 32 dimensions. How many can an autoencoder find?",
            "Nearly all 96, within 2,000 steps, because only about three are present at a time.",
            {"family": "autoencoder", "data": "superposition", "mu": 0.025},
        ),
    ),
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
            "Rank a random grid with μ = 0.5. What shape is Eq. 11's curve?",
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
        ),
        Prompt(
            "high-cost",
            "Raise λ to 0.4. What is paid for the smaller rate?",
            "Distortion: every layer's reconstruction is worse than at λ = 0.1.",
            {"lam": 0.4},
        ),
    ),
}

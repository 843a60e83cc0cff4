"""The scorecards' claims in plain words, each with the figure that shows it."""

from typing import NamedTuple


class PlainClaim(NamedTuple):
    figure: str
    sentence: str


def _deep_claims(data: str, subject: str) -> dict[str, PlainClaim]:
    return {
        f"The SR-DBN's code has a smaller rate ({data})": PlainClaim(
            f"rate-distortion-{data}", f"With a price on activity, {subject} get shorter codes."
        ),
        f"λ trades rate against distortion ({data})": PlainClaim(
            f"rate-distortion-{data}", f"The higher that price, the worse {subject} are rebuilt."
        ),
        f"It learns features at several levels ({data})": PlainClaim(
            f"features-{data}", f"A second layer learns larger parts of {subject} than the first."
        ),
        f"Its code is more discriminative than pixels, PCA and other DBNs ({data})": PlainClaim(
            f"discrimination-{data}", f"Its code tells {subject} apart better than other codes do."
        ),
    }


def _autoencoder_claim(data: str, subject: str) -> dict[str, PlainClaim]:
    return {
        f"{data}: some φ keeps the units alive and reconstructs as well as any rival": PlainClaim(
            "methods", f"On {subject}, φ keeps the units alive and beats the best rival."
        )
    }


# By how each claim begins on its scorecard.
# fmt: off
_CLAIMS = {
    "Natural patches give": PlainClaim(
        "figure-4", "Photographs give filters like the edge detectors of the visual cortex."),
    "They vary in orientation": PlainClaim(
        "figure-4", "Those edges come in many directions, places and widths."),
    "The filters transfer": PlainClaim(
        "transfer", "Filters from photographs also rebuild pieces of digits well."),
    "Both activity ratios fall": PlainClaim(
        "figure-6", "A lower μ makes units more selective and codes sparser."),
    "Biasing only selectivity": PlainClaim(
        "figure-6", "If only selectivity is asked for, some examples still excite many units."),
    "Biasing only sparsity": PlainClaim(
        "figure-6", "If only sparsity is asked for, some units still answer many examples."),
    "Digits give localised": PlainClaim(
        "figure-5", "Digits give filters that look like pen strokes."),
    "A biased RBM classifies": PlainClaim(
        "figure-7", "Digits are told apart better from a sparse code than from a plain one."),
    "Class entropy": PlainClaim(
        "figure-7", "The lower μ is, the more each unit keeps to one kind of digit."),
    "Error is least": PlainClaim(
        "figure-7", "Digits are told apart best at a low μ, but not at the lowest."),
    "A low mean activity": PlainClaim(
        "section-2-1", "Ranked targets make units more selective than a low average does."),
    "Mean-activity penalties": PlainClaim(
        "section-2-1", "Asking only for a low average gives some examples far more active units."),
    **_deep_claims("digits", "digits"),
    **_deep_claims("patches", "pieces of photographs"),
    "The bias makes units": PlainClaim(
        "cost", "The bias buys selective units, and pays with a worse model of the data."),
    "The L1 cost makes units": PlainClaim("cost", "A price on activity makes the same trade."),
    "At the same lifetime ratio": PlainClaim(
        "cost", "For the same selectivity, the bias pays less than the price on activity does."),
    "The bias reaches": PlainClaim(
        "cost", "The bias can make units more selective than a price on activity can."),
    **_autoencoder_claim("Superposition", "equally common features"),
    **_autoencoder_claim("Uneven features", "features of which some are far more common"),
    **_autoencoder_claim("Digits", "digits"),
    **_autoencoder_claim("distilgpt2", "the inside of a language model"),
}
# fmt: on


def plain_claim(claim: str) -> PlainClaim:
    """Return a claim in plain words. An unknown one keeps its own, and has no figure."""
    found = (plain for start, plain in _CLAIMS.items() if claim.startswith(start))
    return next(found, PlainClaim("", claim))

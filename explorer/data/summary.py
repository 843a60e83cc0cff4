"""What was understood about a data set, in words."""

import numpy as np

from explorer.data.dataset import Dataset
from explorer.data.preprocessing import propose


def summarise(dataset: Dataset) -> dict[str, str]:
    """Return a data set's shape, range, proposed scaling, features and labels, by heading."""
    examples, proposal = dataset.examples, propose(dataset)
    facts = {
        "Shape": dataset.describe(),
        "Range": f"{float(examples.min()):g} to {float(examples.max()):g}",
        "Proposed": f"scaling {proposal['scaling']}, {proposal['visible']} visible units",
    }
    if dataset.feature_names and not dataset.image_shape:
        facts["Features"] = _first_few(list(dataset.feature_names))
    if dataset.labels is not None:
        labels, counts = np.unique(dataset.labels, return_counts=True)
        names = [str(label) or "no label" for label in labels]
        facts["Labels"] = _first_few([f"{a} ({b:,})" for a, b in zip(names, counts, strict=True)])
    return facts


def _first_few(items: list[str]) -> str:
    """Return the first ten items joined by commas, with an ellipsis if there are more."""
    return ", ".join(items[:10]) + (", …" if len(items) > 10 else "")

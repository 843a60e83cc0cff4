"""The whole recording's assemblies, and its activity ratios over bins."""

import numpy as np

from explorer.data.dataset import Dataset
from explorer.data.truth import Match, match_truth
from explorer.live.files.answers.drawing import answered, rasters_of
from explorer.live.frames import parts
from explorer.live.frames.histogram import stairs
from explorer.live.frames.pages.recording import COMPARED, KINDS, Answer, in_colour
from explorer.live.frames.parts import Figure, Frame
from explorer.pictures import RATIO_BINS, ratio_shares, signed_bytes
from explorer.recordings.assemblies import finding
from explorer.recordings.assemblies.results import Assemblies, Sparseness
from explorer.recordings.progress import Progress


def assemblies(dataset: Dataset, progress: Progress) -> Answer:
    analysis = finding.analyse(dataset, progress=progress)
    found, standard = analysis.found, finding.find_assemblies(dataset, "ica")
    agreed = (finding.agreement(found, standard).correlations >= finding.AGREED).sum()
    match = None if dataset.truth is None else match_truth(dataset.truth, found.patterns)
    bins, units = dataset.examples.shape
    width = f" of {1000 * dataset.bin_width:g} ms" if dataset.bin_width else ""
    lines = [
        f"{units:,} units, {bins:,} bins{width}.",
        f"<b>{len(found)} {'assembly' if len(found) == 1 else 'assemblies'}</b> beat the same "
        f"analysis of shifted data. PCA with ICA finds {len(standard)}, and the two agree on "
        f"{agreed}.",
    ]
    if match:
        lines.append(
            f"<b>{match.recovered} of {len(match.units)}</b> planted ones are recovered, "
            f"with a mean |r| of {match.correlations.mean():.2f}."
        )
    frame = _ratios(analysis.sparseness) | _patterns(found, dataset, match)
    figures = {
        "patterns": ("Patterns", Figure("patterns", (found, dataset))),
        "activity": ("Activity", Figure("activity", (found, dataset))),
        "lifetime": ("Activity ratios", Figure("sparseness", (analysis.sparseness,))),
    }
    return answered(lines, frame, figures, found.notes, rasters_of(dataset, found))


def _ratios(sparseness: Sparseness) -> Frame:
    frame: Frame = {}
    for kind in KINDS:
        shares = np.array([ratio_shares(getattr(getattr(sparseness, of), kind)) for of in COMPARED])
        own, *others = shares / (shares.max() or 1)
        frame[f"{kind}.bars"] = parts.columns(at=RATIO_BINS[:-1] + RATIO_BINS[1] / 2, to=own)
        frame |= {f"{kind}.{n}": stairs(each) for n, each in zip(COMPARED[1:], others, strict=True)}
    return frame


def _patterns(found: Assemblies, dataset: Dataset, match: Match | None) -> Frame:
    """A row for each assembly, with the units sorted. A planted one lies over its match."""
    if not len(found):
        return {}
    rows, colours = found.patterns, np.arange(len(found))
    title = "<b>Patterns</b> <small>assemblies × sorted units</small>"
    if match:
        black = np.full(len(match.units), -1)
        colours = np.column_stack([black, match.units, match.units]).ravel()[:-1]
        learnt = rows[match.units] * match.matched[:, None]
        pairs = np.stack([np.asarray(dataset.truth), learnt, 0 * learnt], axis=1)
        rows = pairs.reshape(-1, rows.shape[1])[:-1]
        title = "<b>Planted</b> <small>in black, over the one found</small>"
    darkness = 2 * np.maximum(signed_bytes(rows[:, found.order]).astype(int) - 127, 0)
    image = parts.placed(in_colour(255 - darkness, colours), 0, 0, 1, 1)
    return parts.named("patterns", images=parts.images(image), title=parts.html(title))

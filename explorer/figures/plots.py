"""`plot_filters`, `plot_raster` and `plot_ratios`: the pages' pictures, for any model or code."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from explorer.data.dataset import Dataset
from explorer.engine.metrics import activity_ratio, refuse_masked
from explorer.errors import UserError
from explorer.figures.rendering import draw_on
from explorer.pictures.bank import Bank
from explorer.pictures.histogram import BothHistograms, least_ratio
from explorer.pictures.picture import Picture, print_size
from explorer.pictures.raster import Raster

MOST_EXAMPLES, MOST_UNITS = 200, 150  # in a raster. More would be narrower than a pixel.


def plot_filters(
    model: Any, ax: Axes | None = None, *, image_shape: tuple[int, ...] | None = None
) -> Axes:
    """Draw a fitted model's filters: as tiles for images, and otherwise as named bars.

    Parameters
    ----------
    model : fitted estimator, or array of shape (n_units, n_features)
        Ours, or any with `components_`. A `SparseDBN` shows its top layer in the input's space.
    ax : matplotlib Axes, optional
        By default, those of a new figure.
    image_shape : (height, width) or (height, width, 3), optional
        By default, that of the data which the model was fitted on. For a bare array with no
        column names it is a square, if the features make one of 4 × 4 or more. Give `()` for bars.

    Returns
    -------
    matplotlib Axes
        Tiles show every unit. Bars show the first 12 units, on their 24 strongest features.

    Examples
    --------
    >>> import explorer
    >>> model = explorer.SparseRBM(16, n_iter=1).fit(explorer.load_data("bars"))
    >>> explorer.plot_filters(model).get_title()
    'Filters'
    """
    if hasattr(model, "fit"):
        check_is_fitted(model)
    filters = (
        model.features() if hasattr(model, "layers_") else getattr(model, "components_", model)
    )
    filters = check_array(filters, input_name="filters")
    names, width = getattr(model, "feature_names_in_", None), filters.shape[1]
    shape = _image_shape(model, width) if image_shape is None else tuple(image_shape)
    is_an_image = len(shape) == 2 or shape[2:] == (3,)
    if shape and not (is_an_image and np.prod(shape) == width):
        raise UserError(f"image_shape={shape} is no image of the filters' {width:,} features.")
    names = None if names is None else tuple(map(str, names))
    dataset = Dataset("", filters[:0], image_shape=shape or None, feature_names=names)
    bank = Bank(filters, dataset).for_print()
    title = (
        "" if bank.count == len(filters) else f"The first {bank.count} of {len(filters):,} filters"
    )
    return _drawn(Bank(filters, dataset, title=title), ax)


def _image_shape(model: Any, width: int) -> tuple[int, ...]:
    if known := getattr(model, "_image_shape", None):
        return tuple(known)
    side = round(width**0.5)
    is_square = side >= 4 and side**2 == width and not hasattr(model, "feature_names_in_")
    return (side, side) if is_square else ()


def plot_raster(code: ArrayLike, labels: ArrayLike | None = None, ax: Axes | None = None) -> Axes:
    """Draw activations with units as rows and examples as columns, and their ratios beside them.

    Parameters
    ----------
    code : array-like or sparse matrix of shape (n_examples, n_units)
        Activations or counts, none negative. Black is 1, or the largest shown if that is more.
    labels : array-like of shape (n_examples,), optional
        The columns are then grouped by class, under the classes' names.
    ax : matplotlib Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib Axes
        They show the first 150 units and up to 200 evenly spaced examples, and the title says so.
        The ratios in the margins are always those of the whole code.

    Examples
    --------
    >>> plot_raster([[1, 0, 0], [0, 1, 0]], labels=["a", "b"]).get_xlabel()
    'Example'
    """
    values = _checked_code(code)
    count, units = values.shape
    rows = np.linspace(0, count - 1, min(count, MOST_EXAMPLES)).round().astype(int)
    if labels is not None:
        if (labels := np.asarray(labels)).shape != (count,):
            raise UserError(f"labels must have one for each of the {count:,} examples.")
        sortable = labels.astype(str) if labels.dtype == object else labels
        rows = rows[np.argsort(sortable[rows], kind="stable")]
        labels = sortable[rows]
    shown = values[rows, :MOST_UNITS]
    ratios = activity_ratio(values[:, :MOST_UNITS], 0), activity_ratio(values[rows], 1)
    title = "Activations"
    if shown.shape != values.shape:
        title += f": {shown.shape[1]} of {units:,} units, {len(rows)} of {count:,} examples"
    return _drawn(Raster(shown / max(1, shown.max()), *ratios, rows, labels, title=title), ax)


def plot_ratios(code: ArrayLike, ax: Axes | None = None) -> Axes:
    """Draw histograms of the lifetime and population activity ratios, on a logarithmic axis.

    Parameters
    ----------
    code : array-like or sparse matrix of shape (n_examples, n_units)
        Activations or counts, none negative.
    ax : matplotlib Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib Axes
        The legend gives each mean. A unit or an example that is all zeros has no ratio, and the
        legend counts those too.

    Examples
    --------
    >>> plot_ratios([[1, 0, 0], [0, 1, 0]]).get_xscale()
    'log'
    """
    values = _checked_code(code)
    runs = {}
    for axis, name in enumerate(["Lifetime, of units", "Population, of examples"]):
        ratios = activity_ratio(values, axis)
        known = ratios[~np.isnan(ratios)]
        notes = [f"mean {known.mean():.2g}"] if known.size else []
        notes += [f"{len(ratios) - len(known):,} silent"] * (len(known) < len(ratios))
        runs[f"{name}: {', '.join(notes)}"] = ratios
    return _drawn(
        BothHistograms("lifetime", runs, least_ratio(*values.shape), is_compared=True), ax
    )


def _checked_code(code: ArrayLike) -> np.ndarray:
    refuse_masked(code)
    values = check_array(
        code, accept_sparse=True, dtype=[np.float32, np.float64], input_name="code"
    )
    values = values.toarray() if hasattr(values, "toarray") else values
    if values.min() < 0:
        raise UserError(
            "The activity ratio needs activations of 0 or more, and these run down to "
            f"{values.min():g}. Give their absolute values, or clip them at 0."
        )
    return values


def _drawn(picture: Picture, ax: Axes | None) -> Axes:
    if ax is None:
        printed = picture.for_print()
        width, height = print_size(printed.design, printed.draw())
        _, ax = plt.subplots(figsize=(width, height + 0.8), layout="constrained")
    return draw_on(ax, picture)

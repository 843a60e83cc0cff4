"""See, teach and study sparse coding in restricted Boltzmann machines."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from explorer.released_names import ReleasedNames

if TYPE_CHECKING:
    from explorer.data.loading import load_data
    from explorer.engine.metrics import activity_ratio
    from explorer.engine.ranking import rank_targets
    from explorer.engine.trainer import DivergenceError
    from explorer.estimators.autoencoder import SparseAutoencoder
    from explorer.estimators.dbn import SparseDBN
    from explorer.estimators.describing import describe_units
    from explorer.estimators.files import load, save
    from explorer.estimators.rbm import SparseRBM
    from explorer.figures.plots import plot_filters, plot_raster, plot_ratios
    from explorer.figures.recordings import plot_population, plot_reactivation, plot_tuning
    from explorer.lessons.checks import check_answer
    from explorer.recordings.assemblies.finding import find_assemblies
    from explorer.recordings.population.fitting import fit_population
    from explorer.recordings.sparseness import sparseness
    from explorer.studies.sweep import sweep
    from explorer.ui.hosts.notebook import Explorer

__all__ = [
    "DivergenceError",
    "Explorer",
    "SparseAutoencoder",
    "SparseDBN",
    "SparseRBM",
    "activity_ratio",
    "check_answer",
    "describe_units",
    "find_assemblies",
    "fit_population",
    "load",
    "load_data",
    "plot_filters",
    "plot_population",
    "plot_raster",
    "plot_ratios",
    "plot_reactivation",
    "plot_tuning",
    "rank_targets",
    "save",
    "sparseness",
    "sweep",
]

# Imported on first use, so that the engine works where Panel or scikit-learn is absent.
_HOMES = {
    "DivergenceError": "engine.trainer",
    "Explorer": "ui.hosts.notebook",
    "SparseAutoencoder": "estimators.autoencoder",
    "SparseDBN": "estimators.dbn",
    "SparseRBM": "estimators.rbm",
    "activity_ratio": "engine.metrics",
    "check_answer": "lessons.checks",
    "describe_units": "estimators.describing",
    "find_assemblies": "recordings.assemblies.finding",
    "fit_population": "recordings.population.fitting",
    "load": "estimators.files",
    "load_data": "data.loading",
    "plot_filters": "figures.plots",
    "plot_population": "figures.recordings",
    "plot_raster": "figures.plots",
    "plot_ratios": "figures.plots",
    "plot_reactivation": "figures.recordings",
    "plot_tuning": "figures.recordings",
    "rank_targets": "engine.ranking",
    "save": "estimators.files",
    "sparseness": "recordings.sparseness",
    "sweep": "studies.sweep",
}

sys.meta_path.append(ReleasedNames())


def __getattr__(name: str) -> Any:
    if name == "__version__":  # on demand, since finding it is slow and a browser has none
        return import_module("importlib.metadata").version("rbm-explorer")
    if name not in _HOMES:
        raise AttributeError(f"module 'explorer' has no attribute {name!r}")
    return getattr(import_module(f"explorer.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

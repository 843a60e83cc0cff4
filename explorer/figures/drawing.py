"""A Matplotlib figure with its numbers, and what the experiments' own figures share."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from explorer.atomic import write_atomically
from explorer.pictures import tables
from explorer.pictures.colours import INK
from explorer.pictures.tiles import signed_bytes, tiled

MEASURE_LABELS = {
    "lifetime": "Lifetime activity ratio",
    "population": "Population activity ratio",
    "mean_activity": "Mean activity",
    "reconstruction_error": "Reconstruction error",
    "class_entropy": "Class entropy ⟨H⟩, bits",
    "error_percent": "Classification error, %",
    "l1_rate": "L1 rate: summed activity",
    "code_entropy": "Code entropy, bits",
    "log_likelihood": "Log-likelihood, nats",
}


@dataclass(frozen=True)
class Plate:
    """A figure with its numbers."""

    figure: Figure
    table: pd.DataFrame

    def to_bytes(self, file_format: str, dpi: int = 300) -> bytes:
        if file_format == "csv":
            return csv_bytes(self.table)
        return figure_bytes(self.figure, file_format, dpi)

    def files(self, name: str, dpi: int = 300) -> dict[str, bytes]:
        """Return the contents of its PNG, PDF and CSV files, by their names."""
        return {f"{name}.{suffix}": self.to_bytes(suffix, dpi) for suffix in ("png", "pdf", "csv")}

    def save(self, folder: Path, name: str, dpi: int = 300) -> None:
        for file_name, content in self.files(name, dpi).items():
            write_atomically(folder / file_name, content)


def figure_bytes(figure: Figure, file_format: str, dpi: int = 300) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=file_format, dpi=dpi)
    return buffer.getvalue()


def csv_bytes(table: pd.DataFrame) -> bytes:
    known = table.astype(object).where(table.notna(), None)
    return tables.csv_bytes(list(known.items()))


def data_frame(table: tables.Table) -> pd.DataFrame:
    frame = pd.DataFrame({place: values for place, (_, values) in enumerate(table)})
    return frame.set_axis([name for name, _ in table], axis=1)


def panels(rows: int, columns: int, width: float = 3.6, height: float = 3.0) -> tuple[Figure, Any]:
    """A figure, and its axes in a flat array."""
    figure = Figure(figsize=(width * columns, height * rows), layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False).ravel()
    for each in axes:
        each.spines[["top", "right"]].set_visible(False)
    return figure, axes


def draw_filters(axes: Any, filters: np.ndarray, shape: tuple[int, ...], title: str) -> None:
    axes.imshow(
        tiled(signed_bytes(filters), shape), cmap="gray", vmin=0, vmax=255, interpolation="none"
    )
    axes.set_title(title, fontsize=11)
    axes.set_axis_off()


def draw_reference(
    axes: Any, mean: float, spread: float = 0, colour: str = INK, label: str = "plain RBM"
) -> None:
    axes.axhline(mean, color=colour, linestyle="--", linewidth=1, label=label)
    if spread > 0:
        axes.axhspan(mean - spread, mean + spread, color=colour, alpha=0.08, linewidth=0)


def filter_table(banks: dict[str, np.ndarray]) -> pd.DataFrame:
    """One row for each unit of each named bank, with a column for each input."""
    tables = {
        name: pd.DataFrame(filters.astype(float).round(3)).add_prefix("w")
        for name, filters in banks.items()
    }
    return pd.concat(tables, names=["model", "unit"]).reset_index()

"""The "Your data" drawer: drop files, see what was understood, correct it, and train."""

import io
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
import panel as pn
from bokeh.models import Column

from explorer import storage
from explorer.data.dataset import Dataset, ReadOptions
from explorer.data.loading import load_upload
from explorer.data.preprocessing import SCALINGS, propose
from explorer.data.summary import summarise
from explorer.engine.metrics import activity_ratio, mean_and_sd
from explorer.engine.visible import VISIBLE_UNITS
from explorer.live.presets import live_recipe
from explorer.pictures import brightness_bytes
from explorer.ui.controls import IN_A_DRAWER, button, select
from explorer.ui.style import WARNING, label, pane, row, text
from explorer.ui.uploads import DropZone
from explorer.ui.views.filters import Bank

if TYPE_CHECKING:
    from explorer.ui.pages.explore import ExplorePage

SETTLE_SECONDS = 0.4  # a folder arrives one file at a time
_UNSET = "unset"  # a Select shows None as a blank


@dataclass(frozen=True)
class _Preview:
    dataset: Dataset
    facts: dict[str, str]
    proposal: dict[str, str]


def _preview(files: dict[str, bytes], options: ReadOptions, limits: Any) -> _Preview:
    dataset = load_upload(files, options, limits)
    facts = summarise(dataset)
    if not dataset.image_shape and dataset.examples.min() >= 0:
        sample = dataset.examples[:5000]
        ratios = (mean_and_sd(activity_ratio(sample, axis)) for axis in (0, 1))
        facts["Raw activity ratios"] = (
            "lifetime {:.2f} ± {:.2f}, population {:.2f} ± {:.2f}".format(
                *next(ratios), *next(ratios)
            )
        )
    return _Preview(dataset, facts, propose(dataset))


class DataDrawer:
    def __init__(self, page: "ExplorePage") -> None:
        self._page = page
        self._files: dict[str, bytes] = {}
        self._preview: _Preview | None = None
        self._request = 0

    def build(self) -> list[Any]:
        limit = self._page.site.limits.upload_mb
        self._zone = DropZone(limit, self._arrived, self._failed)
        self._facts, self._bank = text(name="understood"), Bank("preview", most=24, most_rows=8)
        unsure = {"automatic": _UNSET, "yes": True, "no": False}
        self._options = {
            "transpose": select("Examples are", {"rows": False, "columns": True}, **IN_A_DRAWER),
            "label": pn.widgets.TextInput(
                label="Label column", placeholder="automatic, or none", **IN_A_DRAWER
            ),
            "ignore": pn.widgets.TextInput(
                label="Leave out columns", placeholder="name, name", **IN_A_DRAWER
            ),
            "header": select("Header row", unsure, **IN_A_DRAWER),
            "index": select("Index column", unsure, **IN_A_DRAWER),
            "decimal": select(
                "Decimal mark", {"automatic": _UNSET, "point": ".", "comma": ","}, **IN_A_DRAWER
            ),
            "key": pn.widgets.TextInput(
                label="Sheet or variable", placeholder="automatic", **IN_A_DRAWER
            ),
            "image_shape": pn.widgets.TextInput(
                label="Image shape", placeholder="28x28, or none", **IN_A_DRAWER
            ),
            "patch_size": select(
                "Images",
                {"whole": _UNSET, "8×8 patches": 8, "14×14 patches": 14, "20×20 patches": 20},
                **IN_A_DRAWER,
            ),
        }
        for widget in self._options.values():
            widget.param.watch(lambda _: self._read(), "value")
        self._scaling, self._visible = (
            select("Scaling", list(SCALINGS), **IN_A_DRAWER),
            select("Visible units", list(VISIBLE_UNITS), **IN_A_DRAWER),
        )
        self._train = button("Train on this", self._start, primary=True, align="end", disabled=True)
        examples = pane(Column(self._bank.canvas.plot, width=380, height=180, sizing_mode=None))
        self._result = pn.Column(
            row(pane(self._facts), examples, flex_wrap="wrap"),
            row(
                *self._options.values(), self._scaling, self._visible, self._train, flex_wrap="wrap"
            ),
            sizing_mode="stretch_width",
            visible=False,
        )
        self._read()
        kinds = (
            "a table (CSV, TSV, xlsx), an array (npy, npz, mat, IDX), a folder or zip of images, "
            "or a saved .rbm model"
        )
        return [
            label(f"Drop {kinds}. Up to {limit} MB. It stays in memory, for this tab only."),
            self._zone,
            self._result,
        ]

    def _arrived(self) -> None:
        self._request += 1
        request = self._request

        def settled() -> None:
            if request == self._request and (files := self._zone.take()):
                if len(files) == 1 and next(iter(files)).lower().endswith(".rbm"):
                    self._open_model(*files.popitem())
                else:
                    self._files = files
                    self._read()

        self._page.host.call_later(SETTLE_SECONDS, settled)

    def _chosen_options(self) -> ReadOptions:
        values = {name: widget.value for name, widget in self._options.items()}
        label_name, shape = values["label"].strip(), values["image_shape"].strip().lower()
        sides = shape.replace("×", "x").split("x")
        if shape not in ("", "none") and not (
            len(sides) == 2 and all(side.strip().isdecimal() for side in sides)
        ):
            raise ValueError(
                f"Write the image shape as height x width, such as 28x28, not {shape!r}."
            )
        values |= {
            "label": False if label_name.lower() == "none" else label_name or None,
            "ignore": tuple(filter(None, map(str.strip, values["ignore"].split(",")))),
            "key": values["key"].strip() or None,
            "image_shape": False if shape == "none" else tuple(map(int, sides)) if shape else None,
        }
        for name in "header", "index", "decimal", "patch_size":
            if values[name] == _UNSET:
                del values[name]
        return ReadOptions(**values)

    def _read(self) -> None:
        if not self._files:
            return
        self._request += 1
        request, files, limits = self._request, self._files, self._page.site.limits.data
        self._facts.text, self._train.disabled, self._result.visible = "Reading…", True, True
        self._page.host.in_background(
            lambda: _preview(files, self._chosen_options(), limits),
            lambda preview: request == self._request and self._show(preview),
            lambda message: request == self._request and self._failed(message),
        )

    def _failed(self, message: str) -> Any:
        self._facts.text = (
            f'<p role="alert" style="background:{WARNING};padding:6px">{escape(message)}</p>'
        )
        self._train.disabled, self._result.visible, self._bank.canvas.plot.visible = (
            True,
            True,
            False,
        )

    def _show(self, preview: _Preview) -> Any:
        self._preview, dataset = preview, preview.dataset
        rows = "".join(
            f"<tr><th>{name}</th><td>{escape(fact)}</td></tr>"
            for name, fact in preview.facts.items()
        )
        self._facts.text = (
            f"<b>{escape(dataset.name)}</b><table>{rows}</table>"
            f"<small>{escape(' '.join(dataset.notes))}</small>"
        )
        some = dataset.examples[:: max(1, len(dataset.examples) // 18)][:18].astype(np.float32)
        low, span = some.min(), np.ptp(some) or 1
        self._bank.show(
            some, dataset, lambda rows: brightness_bytes((rows - low) / span), columns=6
        )
        self._scaling.value, self._visible.value = (
            preview.proposal["scaling"],
            preview.proposal["visible"],
        )
        self._train.disabled, self._bank.canvas.plot.visible = False, True

    def _start(self) -> None:
        if self._preview is None:
            return
        dataset = self._preview.dataset
        units = min(144, max(16, 2 * dataset.examples.shape[1]))
        choices = {
            "scaling": self._scaling.value,
            "visible": self._visible.value,
            "n_components": units,
        }
        self._page.tell("")
        if self._page.steering.start(
            dataset, [live_recipe(dataset, **self._page.kept_settings(), **choices)]
        ):
            self._page.toggle_drawer(None)

    def _open_model(self, name: str, content: bytes) -> None:
        def opened(saved: storage.SavedModel) -> None:
            steering, record = self._page.steering, saved.layers[0]
            width = steering.dataset.examples.shape[1]
            if saved.kind != "rbm" or record.has_own_targets:
                self._failed(
                    f"{name} is a deep network or has its own targets. Open it in Python, "
                    "with explorer.load."
                )
            elif record.shape[0] != width:
                self._failed(
                    f"{name} has {record.shape[0]:,} inputs, "
                    f"but {steering.dataset.name} has {width:,} features. "
                    "Choose or drop the model's data first, and then the model."
                )
            else:
                steering.task.pause()
                if steering.start(steering.dataset, [record.recipe], (name, record)):
                    self._page.toggle_drawer(None)
                    self._page.tell(
                        f"Opened {name} at step {record.state.steps:,}, "
                        f"on {steering.dataset.name}. Press Play to go on."
                    )

        limit = self._page.site.limits.data.unpacked_bytes
        self._page.host.in_background(
            lambda: storage.read(io.BytesIO(content), name, limit), opened, self._failed
        )

"""Changes to Panel and Bokeh, for the web app's process only. Most of them use private names."""

import warnings
from typing import Any

import panel as pn
from bokeh.core.property.descriptors import PropertyDescriptor
from bokeh.settings import settings
from panel.reactive import Syncable


def apply() -> None:
    # Panel runs a click that closely follows typing without the lock that Bokeh's models need.
    Syncable._event_coroutine = pn.io.with_lock(Syncable._event_coroutine)
    Syncable._debounce = 5  # ms before a slider's change is seen; the trainer merges bursts itself
    settings.perform_document_validation = False
    warnings.filterwarnings("ignore", "reference already known")  # harmless, after each upload
    _remember_defaults()


def _remember_defaults() -> None:
    """Bokeh works out a constant default again at every look, which is half the cost of a tab."""
    work_out = PropertyDescriptor._get_default
    constants: dict[tuple[type, str], Any] = {}

    def get_default(descriptor: Any, model: Any) -> Any:
        name = descriptor.name
        if name in (model.themed_values() or ()):
            return work_out(descriptor, model)
        if (key := (type(model), name)) in constants:
            return constants[key]
        default = work_out(descriptor, model)
        if name not in model._unstable_default_values and not isinstance(default, list | dict):
            constants[key] = default
        return default

    PropertyDescriptor._get_default = get_default

"""Changes to Panel and Bokeh, for the web app's process only. Most of them use private names."""

import logging
import warnings
from typing import Any, cast

import panel as pn
from bokeh.core.has_props import HasProps
from bokeh.core.property.descriptors import PropertyDescriptor
from bokeh.model import Model, util
from bokeh.server.views.ws import WSHandler
from bokeh.settings import settings
from panel.reactive import Syncable


def apply() -> None:
    # Panel runs a click that closely follows typing without the lock that Bokeh's models need.
    Syncable._event_coroutine = pn.io.with_lock(Syncable._event_coroutine)
    Syncable._debounce = 5  # ms before a slider's change is seen; the trainer merges bursts itself
    settings.perform_document_validation = False
    warnings.filterwarnings("ignore", "reference already known")  # harmless, after each upload
    logging.getLogger(WSHandler.__module__).addFilter(  # as is a tab that closes in mid-frame
        lambda record: "connection was closed" not in record.getMessage()
    )
    # The same answers as Bokeh's, with less ceremony: every model is asked for them many times.
    cast(Any, HasProps).themed_values = lambda model: model.__dict__.get("__themed_values__")
    Model.ref = property(lambda model: {"id": model._id})
    _remember_defaults()
    _walk_stored_values_only()
    _send_no_receipts()


def _send_no_receipts() -> None:
    """Bokeh answers each change from a browser with three messages that the browser ignores."""
    send = WSHandler.send_message

    async def send_message(handler: Any, message: Any) -> None:
        if message.msgtype != "OK":
            await send(handler, message)

    WSHandler.send_message = send_message


def _remember_defaults() -> None:
    """Bokeh works out a constant default again at every look, which is half the cost of a tab."""
    work_out, is_unstable = PropertyDescriptor._get_default, PropertyDescriptor.has_unstable_default
    constants: dict[tuple[type, str], Any] = {}
    unstable: dict[tuple[type, str], bool] = {}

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

    def has_unstable_default(descriptor: Any, model: Any) -> bool:
        if (key := (type(model), descriptor.name)) not in unstable:
            unstable[key] = is_unstable(descriptor, model)
        return unstable[key]

    PropertyDescriptor._get_default = get_default
    PropertyDescriptor.has_unstable_default = has_unstable_default


def _walk_stored_values_only() -> None:
    """A new tab is searched for its models many times, and no constant default holds one."""
    walk = util.visit_immediate_value_references

    def visit_references(model: Any, visitor: Any) -> None:
        if not isinstance(model, HasProps) or model.themed_values():
            walk(model, visitor)
            return
        may_refer = model.properties_with_refs()
        for name, value in (model._unstable_default_values | model._property_values).items():
            if name in may_refer:
                util.visit_value_and_its_immediate_references(value, visitor)

    util.visit_immediate_value_references = visit_references

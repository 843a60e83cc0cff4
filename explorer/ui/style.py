"""The look that all pages share, and the few layout pieces that they are built from."""

from typing import Any

import panel as pn
from bokeh.models import Column, CustomJS, Div, InlineStyleSheet

from explorer.pictures import INK, LIFETIME

MUTED, RULE, PAPER, WARNING = "#52606D", "#D9DEE4", "#F3F5F7", "#FFF3D6"
FONT = "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif"
NARROW = "@container (max-width: 880px)"

ROOT_CSS = f"""
:host {{
  container-type: inline-size; overflow: hidden auto; background: {PAPER}; color: {INK};
  --bokeh-font-size: clamp(13px, 0.95vw, 20px); --bokeh-base-font: {FONT};
  --design-surface-color: #DFE4EA; --design-primary-color: {LIFETIME};
}}"""
CARD = {
    "background": "white",
    "border": f"1px solid {RULE}",
    "border-radius": "6px",
    "padding": "4px 8px",
    "min-width": "0",
    "min-height": "0",
}
_TEXT_CSS = f"""
.bk-clearfix {{ display: block !important; }}
p {{ margin: 0 0 0.5em; }} small {{ color: {MUTED}; font-size: 0.93em; }}
.math {{ font-family: 'STIX Two Text', Cambria, Georgia, serif; font-size: 1.08em; color: {INK}; }}
.fraction {{ display: inline-grid; vertical-align: middle; text-align: center; }}
.fraction > :first-child {{ border-bottom: 1px solid; }}
sub, sup {{ line-height: 0; }} a {{ color: {LIFETIME}; }}
th {{ text-align: left; padding-right: 1em; }}
"""
_SWAP_TEXT_ONLY = """
const view = cb_obj.swaps_text ? null : Bokeh.index.find_one(cb_obj)
if (view?.markup_el) {
  view.rerender = () => { view.markup_el.innerHTML = cb_obj.text }
  cb_obj.swaps_text = true
}"""


def text(html: str = "", **options: Any) -> Div:
    """A piece of HTML. Users' text must be escaped first."""
    sheet = InlineStyleSheet(css=_TEXT_CSS + options.pop("css", ""))
    options = {"sizing_mode": "stretch_width", "margin": 0, **options}
    return Div(text=html, stylesheets=[sheet], disable_math=True, **options)


def ticking_text(html: str = "", **options: Any) -> Div:
    """Text that changes with most frames. Bokeh would lay out every plot again each time."""
    div = text(html, **options)
    div.js_on_change("text", CustomJS(code=_SWAP_TEXT_ONLY))
    return div


def mailbox(name: str, *tags: Any) -> Any:
    """A model whose `tags` carry messages to and from the browser. It has no view to redraw."""
    return CustomJS(code="", name=name, tags=list(tags))


def pane(model: Any, **options: Any) -> pn.pane.Bokeh:
    # With autodispatch, a notebook's frame acknowledgements swallow slider events.
    return pn.pane.Bokeh(model, autodispatch=False, **options)


def label(html: str, **options: Any) -> pn.pane.Bokeh:
    return pane(text(html, **options))


def card(area: str, *parts: Any) -> pn.pane.Bokeh:
    """Bokeh models, one above the other, in a named area of a `grid`."""
    styles = {**CARD, "grid-area": area, "overflow": "hidden"}
    return pane(Column(*parts, sizing_mode="stretch_both", styles=styles, margin=0))


def panel_card(area: str, *parts: Any) -> pn.Column:
    """Like `card`, for widgets. It scrolls if it must."""
    styles = {**CARD, "grid-area": area, "overflow": "hidden auto"}
    return pn.Column(*parts, sizing_mode="stretch_both", styles=styles, margin=0)


def row(*parts: Any, **styles: str) -> pn.Row:
    styles = {
        "align-items": "center",
        "gap": "4px 6px",
        **{k.replace("_", "-"): v for k, v in styles.items()},
    }
    return pn.Row(*parts, sizing_mode="stretch_width", margin=0, styles=styles)


def grid(*cards: Any, wide: str, narrow: str) -> pn.Column:
    """Cards placed by two values of CSS's `grid-template`: for a projector, and for a tablet."""

    def rules(template: str) -> str:
        rows, _, columns = template.partition("/")  # the shorthand forbids repeat() beside areas
        return f"grid-template: {rows} / 1fr; grid-template-columns: {columns};"

    css = f"""
    :host {{ display: grid !important; gap: 6px; min-height: 440px; {rules(wide)} }}
    :host(.away), .scroll-button {{ display: none !important; }}
    {NARROW} {{ :host {{ flex: none !important; height: auto !important; {rules(narrow)} }} }}"""
    return pn.Column(*cards, sizing_mode="stretch_both", margin=(0, 8), stylesheets=[css])


def math(html: str) -> str:
    return f'<span class="math">{html}</span>'


def fraction(top: str, bottom: str) -> str:
    return f'<span class="fraction"><span>{top}</span><span>{bottom}</span></span>'


def coloured(html: str, colour: str) -> str:
    return f'<b style="color:{colour}">{html}</b>'

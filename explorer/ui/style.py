"""The look that all pages share, and the few layout pieces that they are built from."""

from typing import Any

import panel as pn
from bokeh.models import Column, Div, Plot, UIElement
from panel.viewable import Viewable

from explorer.pictures.colours import HIGHLIGHT, INK, LIFETIME, PAPER, RULE, SOFT_INK

WARNING = "#FFF3D6"
FONT = "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif"
TABLET, PHONE = "@container (max-width: 880px)", "@container (max-width: 600px)"
NOTEBOOK = "@container (max-width: 1150px)"  # a cell on a laptop, beside the file browser
DOCK, TOOLBAR = "176px", "46px"  # on a phone: the controls at the bottom, and Play at the top
DOCKED_FIRST = "docked-first"  # the class of what the dock shows without scrolling

_ROOT_CSS = f"""
:host {{
  container-type: inline-size; overflow: hidden auto; background: {PAPER}; color: {INK};
  --bokeh-font-size: clamp(13px, 0.95vw, 20px); --bokeh-base-font: {FONT};
  --design-surface-color: #DFE4EA; --design-primary-color: {LIFETIME};
  scroll-padding: {TOOLBAR} 0 {DOCK};
}}"""
# For every element. A number's tiny arrows are too small for a thumb, and its keys do the same.
ACCESS_CSS = f"""
.bk-spin-btn {{ display: none !important; }}
:focus-visible, .bk-btn:focus-visible, .bk-input:focus-visible {{
  outline: 3px solid {INK} !important; outline-offset: -1px !important;
  box-shadow: 0 0 0 3px white inset !important;
}}"""
CARD = {
    "background": "white",
    "border": f"1px solid {RULE}",
    "border-radius": "6px",
    "padding": "4px 8px",
    "min-width": "0",
    "min-height": "0",
}
_CARD_CSS = f"""
:host(.lit) {{ outline: 3px solid {HIGHLIGHT}; outline-offset: -3px; scroll-margin-top: 106px; }}
:host(.faded:not([data-big])) {{ opacity: 0.15; }}
.bk-Div:first-of-type {{ padding-right: 1.2em; box-sizing: border-box; }}
:host([data-big]) .bk-Div:first-of-type {{ padding-right: 4em; }}"""
_ENLARGE_CSS = f"""
:host {{ position: absolute !important; top: 0; right: 0; z-index: 2; }}
button {{
  min-width: 24px; height: 24px; padding: 0 5px; border: 0; background: none; color: {SOFT_INK};
  font: inherit; cursor: pointer;
}}
button:hover {{ color: {LIFETIME}; }}"""
# `static/page/enlarge.js` marks an enlarged plot's card, and all that is round it.
_ENLARGED_CSS = f"""
:host([data-big]) {{ display: flex !important; flex-direction: row !important; }}
:host > [data-big] {{ --bokeh-font-size: clamp(15px, 1.5vw, 28px); }}
:host([data-big]) > :not([data-big], .controls) {{ display: none !important; }}
:host([data-big]) > .controls {{ flex: 0 0 20em !important; order: -1; height: auto; }}
{TABLET} {{ :host([data-big]) {{ height: 75vh !important; }} }}
{PHONE} {{
  :host([data-big]) {{ flex-direction: column-reverse !important; }}
  :host([data-big]) > .controls {{ flex-basis: {DOCK} !important; width: 100%; }}
}}"""
_DOCKED_CSS = f"""{PHONE} {{
  :host {{
    grid-area: 1 / 1 / -1 / -1 !important; align-self: end !important; height: {DOCK} !important;
    position: sticky !important; bottom: 0; z-index: 4; box-shadow: 0 -2px 8px #0003;
  }}
  :host > .{DOCKED_FIRST} {{ order: -1; }}
}}"""
_TEXT_CSS = f"""
.bk-clearfix, live-text {{ display: block !important; }}
p {{ margin: 0 0 0.5em; }} small {{ color: {SOFT_INK}; font-size: 0.93em; }}
.math {{ font-family: 'STIX Two Text', Cambria, Georgia, serif; font-size: 1.08em; color: {INK}; }}
.fraction {{ display: inline-grid; vertical-align: middle; text-align: center; }}
.fraction > :first-child {{ border-bottom: 1px solid; }}
.warning {{ background: {WARNING}; padding: 6px; }}
sub, sup {{ line-height: 0; }} a {{ color: {LIFETIME}; }}
th {{ text-align: left; vertical-align: top; padding-right: 1em; }}
td {{ overflow-wrap: anywhere; }}
"""
# A column that is as tall as what it holds. Panel's would shrink, and lie over what follows.
OWN_HEIGHT = {"flex": "none", "height": "auto", "max-height": "none"}


def text(html: str, css: str = "", **options: Any) -> Div:
    options = {"sizing_mode": "stretch_width", "margin": 0, **options}
    return Div(
        text=html, stylesheets=[_TEXT_CSS, *filter(None, [css])], disable_math=True, **options
    )


def live_text(name: str, first: str = "", css: str = "", **options: Any) -> Div:
    """Shows the HTML that frames give the part `name`."""
    return text(f'<live-text name="{name}">{first}</live-text>', css, **options)


def root(*parts: Viewable | UIElement) -> pn.Column:
    styles = {"height": "100%"}
    return pn.Column(
        *parts, sizing_mode="stretch_both", margin=0, styles=styles, stylesheets=[_ROOT_CSS]
    )


def card(area: str, *parts: UIElement, name: str | None = None) -> Column:
    """Texts and plots, one above the other, in a named area of a `grid`."""
    styles = {**CARD, "grid-area": area, "overflow": "hidden"}
    plots = [plot for part in parts for plot in part.select({"type": Plot})]
    return Column(
        *parts,
        *map(_enlarger, plots),
        name=name,
        sizing_mode="stretch_both",
        styles=styles,
        margin=0,
        stylesheets=[_CARD_CSS],
    )


def lone_card(heading: Div, plot: Plot, font_size: str = "13px") -> Column:
    """Return a plot's card for a layout of the user's own, which has none of our styles."""
    rules = "; ".join(f"{name}: {value}" for name, value in CARD.items())
    css = f"""
    :host {{ {rules}; box-sizing: border-box; overflow: hidden; color: {INK}; }}
    :host > * {{ --bokeh-font-size: {font_size}; --bokeh-base-font: {FONT}; }}"""
    return Column(heading, plot, sizing_mode="stretch_both", margin=0, stylesheets=[css])


def enlargeable(plot: Plot) -> Column:
    """For a plot that shares its card with others."""
    styles = {"min-height": "0", "box-sizing": "border-box"}
    room_for_button = ":host { padding-right: 24px; } :host([data-big]) { padding-right: 4em; }"
    look: dict[str, Any] = {
        "styles": styles,
        "stylesheets": [room_for_button],
        "css_classes": ["shared"],
    }
    return Column(plot, _enlarger(plot), sizing_mode="stretch_both", **look)


def _enlarger(plot: Plot) -> Div:
    return text(f'<enlarge-plot plot="{plot.name}"></enlarge-plot>', _ENLARGE_CSS, sizing_mode=None)


def panel_card(area: str, *parts: Viewable | UIElement, is_docked: bool = False) -> pn.Column:
    """Like `card`, for widgets. It scrolls if it must. Docked, it stays in view on a phone."""
    return pn.Column(
        *parts,
        sizing_mode="stretch_both",
        styles={**CARD, "grid-area": area, "overflow": "hidden auto"},
        margin=0,
        css_classes=["controls"] * (area == "controls"),
        stylesheets=[
            ":host([data-big]) > .shared:not([data-big]) { display: none !important; }",
            *[_DOCKED_CSS] * is_docked,
        ],
    )


def row(*parts: Viewable | UIElement, **styles: str) -> pn.Row:
    given = {name.replace("_", "-"): value for name, value in styles.items()}
    styles = {"align-items": "center", "gap": "4px 6px", "flex": "none", **given}
    return pn.Row(*parts, sizing_mode="stretch_width", margin=0, styles=styles)


def grid(
    *cards: Viewable | UIElement, wide: str, tablet: str, phone: str, tablet_when: str = TABLET
) -> pn.Column:
    """Cards placed by three values of CSS's `grid-template`. Only the first fills the window."""

    def rules(template: str) -> str:
        rows, _, columns = template.partition("/")  # the shorthand forbids repeat() beside areas
        return f"grid-template: {rows} / 1fr; grid-template-columns: {columns};"

    own_height = "".join(f"{name}: {value} !important; " for name, value in OWN_HEIGHT.items())
    css = f"""
    :host {{ display: grid !important; gap: 6px; min-height: 440px; {rules(wide)} }}
    .scroll-button {{ display: none !important; }}
    {tablet_when} {{ :host {{ {own_height} {rules(tablet)} }} }}
    {PHONE} {{ :host {{ {rules(phone)} }} }}"""
    look = {"stylesheets": [css, _ENLARGED_CSS], "css_classes": ["cards"]}
    return pn.Column(*cards, sizing_mode="stretch_both", margin=(0, 8), **look)

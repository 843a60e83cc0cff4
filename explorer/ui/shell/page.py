"""What is round every page: the menu, a toolbar, the notice, the drawers and the prompts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import panel as pn
from bokeh.models import UIElement
from panel.viewable import Viewable

from explorer.live.screens.catalogue import ROUTES, SCREENS
from explorer.pictures.colours import INK, LIFETIME, PAPER
from explorer.ui.shell.drawers import export_drawer, share_drawer
from explorer.ui.style import (
    CARD,
    OWN_HEIGHT,
    PHONE,
    TABLET,
    TOOLBAR,
    WARNING,
    live_text,
    root,
    row,
    text,
)
from explorer.ui.widgets import button, hideable, holder, scrubber, tagged

Pieces = Sequence[Viewable | UIElement]
IN_VIEW = "in-view"  # the class of the tools that stay at the top of a phone's screen
_STEERING_DRAWERS = ("Edit", "More settings")  # and so do these
_GLOSSARY_LINK = '<a href="#glossary">Glossary</a>'
_IN_THE_MENU = ("Your data", "Share", "Export")
MENU_CSS = f"""
nav {{ display: flex; flex-wrap: wrap; gap: 0 1.1em; font-size: 1.1em; line-height: 2; }}
nav a {{ color: {INK}; text-decoration: none; }}
nav a[aria-current] {{
  color: {LIFETIME}; font-weight: bold; box-shadow: 0 -3px {LIFETIME} inset;
}}
{TABLET} {{ :host {{ flex: 1 0 100% !important; }} }}
{PHONE} {{ nav {{ font-size: 1em; gap: 0 1em; }} }}"""
_GUIDE_CSS = f"""
[name=replaced]:not(:empty) {{ background: {WARNING}; padding: 2px 6px; }}
replaced-line {{ display: block; }}
replaced-line:has(live-text:not(:empty)) + live-text {{ display: none !important; }}"""
_TOOLS_CSS = f"{PHONE} {{ :host {{ display: contents !important; }} }}"
_IN_VIEW_CSS = f"""
:host {{ display: contents !important; }}
{PHONE} {{
  :host {{
    display: flex !important; position: sticky !important; top: 0; z-index: 6; padding: 0 8px;
    height: {TOOLBAR} !important; background: {PAPER}; box-sizing: border-box;
  }}
}}"""
_OTHER_TOOLS_CSS = f"""
:host {{ display: contents !important; }}
{PHONE} {{ :host {{ display: flex !important; padding: 0 8px 5px; box-sizing: border-box; }} }}"""
_PROGRESS_CSS = f"""
:host {{ width: 22.5em; max-width: 100%; white-space: nowrap; }} progress {{ width: 6em; }}
{PHONE} {{ :host {{ flex: 1 1 0 !important; white-space: normal; line-height: 1.15; }} }}"""
_STEERING_CSS = f"""{PHONE} {{
  :host {{
    position: sticky !important; top: {TOOLBAR}; z-index: 5; max-height: 32vh !important;
    overflow-y: auto;
  }}
}}"""


@dataclass(frozen=True)
class Page:
    name: str
    guide: str  # what to look at
    tools: Pieces
    body: Pieces
    drawers: Mapping[str, Pieces] = field(
        default_factory=dict
    )  # besides the usual Share and Export


def play_buttons() -> list[Viewable]:
    play = button("Pause", "play", primary=True, ems=5.2)
    others = button("Step", "step"), button("Restart", "restart")
    for each in play, *others:
        each.css_classes = [IN_VIEW]
    return [hideable("play-button", play), *(hideable("play", each) for each in others)]


def progress() -> UIElement:
    return live_text(
        "progress", css=_PROGRESS_CSS, sizing_mode=None, align="center", css_classes=[IN_VIEW]
    )


def timeline(*more: Viewable) -> pn.Row:
    return hideable("timeline", row(scrubber(), *more, padding="2px 8px 0"))


def layout(page: Page, is_served: bool, routes: Mapping[str, str] = ROUTES) -> pn.Column:
    screen = SCREENS[page.name]
    usual = {"Share": share_drawer(screen.hide_words()), "Export": export_drawer()}
    names = [name for name in screen.drawers if is_served or name not in ("Share", "Your data")]
    drawers = {name: _drawer(name, {**usual, **page.drawers}[name]) for name in names}
    openers = [button(name, "drawer", name) for name in names if name in _IN_THE_MENU]
    openers = [button("Undo", "undo"), button("Redo", "redo"), *openers]
    advice = f"<small>{page.guide}</small>" * is_served
    guide = text(
        '<replaced-line role="status"><live-text name="replaced"></live-text></replaced-line>'
        f'<live-text name="guide">{advice}</live-text>',
        _GUIDE_CSS,
        styles={"min-width": "16em", "flex": "1 1 16em"},
    )
    if is_served:
        menu = row(page_menu(page.name, routes), *openers, padding="3px 8px", flex_wrap="wrap")
        bars = [menu, _toolbar([*page.tools, guide], padding="0 8px 5px")]
    else:
        glossary = text(_GLOSSARY_LINK, sizing_mode=None, align="center")
        bars = [_toolbar([*page.tools, *openers, glossary, guide], padding="5px 8px")]
    return root(
        *bars,
        notice_bar(),
        holder("drawer.holder", drawers, styles={"display": "contents"}),
        *page.body,
        *([_prompts()] if is_served and screen.may_have_prompts() else []),
    )


def notice_bar() -> pn.Row:
    dismiss = button("OK", "dismiss", visible=False)
    notice = row(live_text("notice"), dismiss, background=WARNING, padding="4px 8px")
    in_sight = {"position": "sticky", "top": TOOLBAR, "z-index": "6"}
    notice.param.update(visible=False, margin=(0, 8, 6, 8), styles=notice.styles | in_sight)
    return tagged(notice, "notice.bar")


def _toolbar(tools: Pieces, padding: str) -> pn.Row:
    """One row that wraps. On a phone it comes apart, so that its first part can stay in view."""
    in_view = row(*(each for each in tools if IN_VIEW in each.css_classes))
    others = row(*(each for each in tools if IN_VIEW not in each.css_classes), flex_wrap="wrap")
    bar = row(*[in_view] * bool(in_view.objects), others, padding=padding, flex_wrap="wrap")
    for each, css in (in_view, _IN_VIEW_CSS), (others, _OTHER_TOOLS_CSS), (bar, _TOOLS_CSS):
        each.stylesheets = [css]
    return bar


def page_menu(current: str, routes: Mapping[str, str]) -> UIElement:
    return text(menu_html(current, routes), MENU_CSS)


def menu_html(current: str, routes: Mapping[str, str]) -> str:
    links = "".join(
        f'<a href=".{route}"{" aria-current=page" * (name == current)}>{name.capitalize()}</a>'
        for name, route in routes.items()
    )
    return f"<nav><b>RBM explorer</b>{links}{_GLOSSARY_LINK}</nav>"


def _drawer(name: str, pieces: Pieces) -> pn.Column:
    heading = row(
        text(f"<drawer-heading><b>{name}</b></drawer-heading>"), button("Close", "drawer", "")
    )
    styles = {**CARD, **OWN_HEIGHT, "padding": "8px 12px", "border-color": LIFETIME}
    look = {"styles": styles, "stylesheets": [_STEERING_CSS] * (name in _STEERING_DRAWERS)}
    return pn.Column(heading, *pieces, sizing_mode="stretch_width", margin=(0, 8, 6, 8), **look)


def _prompts() -> pn.Row:
    buttons = button("Try it", "try-it", primary=True), button("Next prompt", "next-prompt")
    words = live_text("prompt", styles={"flex": "1 1 20em"})
    return hideable("prompts", row(*buttons, words, padding="5px 8px", flex_wrap="wrap"))

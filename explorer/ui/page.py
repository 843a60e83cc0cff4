"""What every page has: navigation, a toolbar, notices, drawers, prompts and a link to itself."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from html import escape
from typing import Any, ClassVar

import panel as pn
from bokeh.models import Spacer

from explorer.lessons.prompts import PROMPTS
from explorer.pictures import INK, LIFETIME
from explorer.ui.controls import Binder, button
from explorer.ui.drawers import export_drawer, share_drawer
from explorer.ui.hosts import Host
from explorer.ui.limits import VisitorLimits
from explorer.ui.links import Link, query
from explorer.ui.style import CARD, ROOT_CSS, WARNING, label, mailbox, pane, row, text

ROUTES = {
    "explore": "/",
    "concepts": "/concepts",
    "algorithm": "/algorithm",
    "compare": "/compare",
    "deep": "/deep",
    "results": "/results",
}
_NAVIGATION_CSS = f"""
nav {{ display: flex; flex-wrap: wrap; gap: 0 1.1em; font-size: 1.1em; line-height: 2; }}
nav a {{ color: {INK}; text-decoration: none; }}
nav a[aria-current] {{
  color: {LIFETIME}; font-weight: bold; box-shadow: 0 -3px {LIFETIME} inset;
}}"""


@dataclass(frozen=True)
class Site:
    device: str = "auto"
    prefix: str = ""
    limits: VisitorLimits = field(default_factory=VisitorLimits)
    is_served: bool = True


class Page:
    name: ClassVar[str]
    guide: ClassVar[str]  # what to look at
    hideable: ClassVar[Collection[str]] = ()

    def __init__(self, site: Site, host: Host) -> None:
        self.site, self.host = site, host
        self.binder = Binder(self.tell)
        self.address = mailbox("address", "")
        self.base_url = self.message = ""
        self.on_link: Callable[[], None] = lambda: None
        self.hidden: set[str] = set()
        self._message = text(name="notice")
        self._notice = row(
            pane(self._message),
            button("OK", lambda: self.tell("")),
            background=WARNING,
            padding="4px 8px",
        )
        self._notice.param.update(visible=False, margin=(0, 8, 6, 8))
        self._drawer = pn.Column(sizing_mode="stretch_width", visible=False, margin=(0, 8, 6, 8))
        self._drawer.styles = {
            **CARD,
            "padding": "8px 12px",
            "flex": "none",
            "border-color": LIFETIME,
        }
        self._open_drawer: str | None = None

    # For each page to fill in.

    def apply(self, link: Link) -> None:
        """Set the controls from a link or a prompt."""

    def link_values(self) -> dict[str, Any]:
        return {}

    def body(self) -> list[Any]:
        raise NotImplementedError

    def tools(self) -> list[Any]:
        return []

    def plates(self) -> dict[str, Callable[[], Any]]:
        """Each plot's name, and how to draw it for print."""
        return {}

    def drawers(self) -> dict[str, Callable[[], list[Any]]]:
        share = {"Share": lambda: share_drawer(self)} if self.site.is_served else {}
        return {**share, "Export": lambda: export_drawer(self)}

    def mailboxes(self) -> list[Any]:
        return [self.address]

    def close(self) -> None:
        self.host.is_closed = True
        self.binder.release()

    # For the pages to use.

    def tell(self, message: str) -> None:
        self._message.text = f'<span role="status">{escape(message)}</span>'
        self.message, self._notice.visible = message, bool(message)

    def can_hide(self, name: str, part: Any) -> Any:
        part.visible = not {name, "controls" if name != "prompts" else ""} & self.hidden
        return part

    def link(self, hidden: Collection[str] | None = None) -> str:
        hidden = self.hidden if hidden is None else hidden
        return query(self.link_values() | ({"hide": ",".join(sorted(hidden))} if hidden else {}))

    def show_link(self) -> None:
        self.address.tags = [self.link()]
        self.on_link()

    def toggle_drawer(self, name: str | None, build: Callable[[], list[Any]] = list) -> None:
        self._open_drawer = None if name == self._open_drawer else name
        heading = row(label(f"<b>{name}</b>"), button("Close", lambda: self.toggle_drawer(None)))
        self._drawer.param.update(
            objects=[heading, *build()] if self._open_drawer else [],
            visible=bool(self._open_drawer),
        )

    def open(self, link: Link) -> None:
        self.hidden = link.words("hide", [*self.hideable, "prompts", "controls"])
        self.apply(link)
        if complaints := link.complaints():
            self.tell(f"Part of this link was ignored. {' '.join(complaints)} The rest applies.")
        self.show_link()

    def layout(self, height: str, *more: Any) -> pn.Column:
        drawers = [
            button(name, partial(self.toggle_drawer, name, build))
            for name, build in self.drawers().items()
        ]
        guide = label(
            f"<small>{self.guide}</small>", styles={"min-width": "16em", "flex": "1 1 16em"}
        )
        if self.site.is_served:
            bars = [row(self._navigation(), *drawers, padding="3px 8px")]
            bars.append(row(*self.tools(), guide, padding="0 8px 5px", flex_wrap="wrap"))
        else:
            bars = [row(*self.tools(), *drawers, padding="5px 8px", flex_wrap="wrap")]
        prompts = (
            [self.can_hide("prompts", self._prompts())]
            if self.name in PROMPTS and self.site.is_served
            else []
        )
        hidden = pane(Spacer(tags=[*self.mailboxes(), *more], styles={"display": "none"}))
        return pn.Column(
            *bars, self._notice, self._drawer, *self.body(), *prompts, hidden,
            sizing_mode="stretch_both", margin=0, styles={"height": height}, stylesheets=[ROOT_CSS],
        )  # fmt: skip

    def _navigation(self) -> Any:
        links = "".join(
            f'<a href="{escape(self.site.prefix)}{route}"'
            f"{' aria-current=page' * (name == self.name)}>{name.capitalize()}</a>"
            for name, route in ROUTES.items()
        )
        return label(f"<nav><b>RBM explorer</b>{links}</nav>", css=_NAVIGATION_CSS)

    def _prompts(self) -> Any:
        prompts, words, place = PROMPTS[self.name], text(name="prompt"), 0

        def ask(step: int) -> None:
            nonlocal place
            place = (place + step) % len(prompts)
            words.text = (
                f"<b>Predict ({place + 1} of {len(prompts)}).</b> {prompts[place].question}"
            )

        def try_it() -> None:
            self.apply(Link(prompts[place].controls))
            words.text = f"<b>What to see.</b> {prompts[place].outcome}"

        ask(0)
        buttons = button("Try it", try_it, primary=True), button("Next prompt", lambda: ask(1))
        return row(*buttons, pane(words), padding="5px 8px")

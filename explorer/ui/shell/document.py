"""A Panel layout as an HTML document that asks no other host for anything."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bokeh.document import Document
from bokeh.models import ImportedStyleSheet, InlineStyleSheet, UIElement
from bokeh.settings import settings
from panel.io.resources import DIST_DIR
from panel.viewable import Viewable

from explorer.live.files.lesson import glossary_html
from explorer.ui.shell.page import MENU_CSS
from explorer.ui.style import ACCESS_CSS
from explorer.ui.widgets import wire

_STATIC = Path(__file__).parents[1] / "static"


@dataclass(frozen=True)
class Scripts:
    """A page's JavaScript: Bokeh, Panel, our ES modules, and one of `static/transports`.

    The modules import each other as "#page/session.js". An import map says where each one is,
    so the same files work from a server and from inside one HTML file, with no build step.
    """

    transport: str
    is_inline: bool

    def files(self) -> dict[str, str]:
        """What a page that is not inline asks for, by relative address."""
        sources = {"libraries.js": _libraries(), **self._modules()}
        return {self._address(name, code): code for name, code in sources.items()}

    def tags(self, *arguments: object) -> str:
        """`arguments` are those of the transport's constructor."""
        imports = {f"#{name}": self._address(name, code) for name, code in self._modules().items()}
        start = (
            f'import {{ start }} from "#page/start.js"\n'
            f'import Transport from "#transports/{self.transport}.js"\n'
            f"start(new Transport(...{_inside_script(json.dumps(arguments))}))"
        )
        tags = [f'<script type="importmap">{json.dumps({"imports": imports})}</script>']
        if self.is_inline:
            libraries = f"<script>{_inside_script(_libraries())}</script>"
        else:
            libraries = f'<script src="{self._address("libraries.js", _libraries())}"></script>'
            tags.insert(0, f"<script>{(_STATIC / 'start-check.js').read_text('utf-8')}</script>")
            # All in one round trip, rather than one for each level of imports.
            tags += [f'<link rel="modulepreload" href="{each}">' for each in imports.values()]
        return "\n".join([*tags, f'<script type="module" async>{start}</script>', libraries])

    def _modules(self) -> dict[str, str]:
        paths = [
            *sorted(_STATIC.glob("page/[!.]*.js")),
            _STATIC / f"transports/{self.transport}.js",
        ]
        return {f"{path.parent.name}/{path.name}": path.read_text("utf-8") for path in paths}

    def _address(self, name: str, code: str) -> str:
        if self.is_inline:
            return f"data:text/javascript;base64,{base64.b64encode(code.encode()).decode()}"
        digest = hashlib.sha256(code.encode()).hexdigest()[:12]  # so that it can be cached for ever
        return f"./static/{name.removesuffix('.js')}-{digest}.js"


@cache
def _libraries() -> str:
    bokeh = settings.bokehjs_path() / "js"
    paths = [bokeh / f"bokeh{part}.min.js" for part in ("", "-widgets", "-tables")]
    paths.append(DIST_DIR / "panel.min.js")
    joined = ";\n".join(path.read_text(encoding="utf-8") for path in paths)
    return re.sub(r"(?m)^//# sourceMappingURL=.*", "", joined)


def html(layout: Viewable, title: str, script_tags: str, name: str = "", words: str = "") -> str:
    """Return a page. `words` is HTML that can be read before any script has run.

    `name` is the screen's, for a transport that outlives its page.
    """
    root = layout.get_root(document := Document())
    _inline_style_sheets(root)
    wire(root)
    document.add_root(root)
    item = {"doc": document.to_json(deferred=False), "root_id": root.id}
    values = {
        "title": title,
        "name": name,
        "words": words,
        "style": (_STATIC / "page.css").read_text("utf-8") + MENU_CSS,
        "glossary": glossary_html(),
        "scripts": script_tags,
        "layout": _inside_script(json.dumps(item, separators=(",", ":"))),
    }
    template = (_STATIC / "page.html").read_text("utf-8")
    return re.sub(r"\{\{(\w+)\}\}", lambda found: values[found[1]], template)


def _inline_style_sheets(root: UIElement) -> None:
    """Panel links a dozen small ones on a CDN."""

    @cache
    def inline(css: str) -> InlineStyleSheet:
        return InlineStyleSheet(css=css)

    def content(sheet: str | InlineStyleSheet | ImportedStyleSheet) -> str:
        if not isinstance(sheet, ImportedStyleSheet):
            return sheet if isinstance(sheet, str) else sheet.css
        name = re.split(r"/dist/|/extensions/panel/", sheet.url)[-1].partition("?")[0]
        return (DIST_DIR / name).read_text(encoding="utf-8")

    for model in root.select({"type": UIElement}):
        # Nothing here ever shows Panel's spinner, whose rules are large.
        sheets = (css for css in map(content, model.stylesheets) if "pn-loading" not in css)
        model.stylesheets = [inline(css) for css in (*sheets, ACCESS_CSS)]


def _inside_script(code: str) -> str:
    return re.sub(r"<(?=/script|!--)", r"\\u003c", code, flags=re.IGNORECASE)

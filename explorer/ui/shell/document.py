"""A Panel layout as an HTML document that asks no other host for anything."""

import json
import re
from functools import cache
from importlib.resources import files

from bokeh.document import Document
from bokeh.models import ImportedStyleSheet, InlineStyleSheet, UIElement
from bokeh.settings import settings
from panel.io.resources import DIST_DIR
from panel.viewable import Viewable

from explorer.ui.widgets import wire

_COMMON_SCRIPTS = ("packing", "parts", "models", "elements")


def static(name: str) -> str:
    return files("explorer.ui").joinpath("static", name).read_text(encoding="utf-8")


def script(constants: str, *names: str) -> str:
    """Our own scripts. `names` are those of the host."""
    return "\n".join([constants, *(static(f"{name}.js") for name in (*_COMMON_SCRIPTS, *names))])


@cache
def libraries() -> str:
    bokeh = settings.bokehjs_path() / "js"
    paths = [bokeh / f"bokeh{part}.min.js" for part in ("", "-widgets", "-tables")]
    paths.append(DIST_DIR / "panel.min.js")
    joined = ";\n".join(path.read_text(encoding="utf-8") for path in paths)
    return re.sub(r"(?m)^//# sourceMappingURL=.*", "", joined)


def inline_libraries() -> str:
    return f"<script>{_inside_script(libraries())}</script>"


def html(layout: Viewable, title: str, own_script: str, library_tag: str) -> str:
    root = layout.get_root(document := Document())
    _inline_style_sheets(root)
    wire(root)
    document.add_root(root)
    item = {"doc": document.to_json(deferred=False), "root_id": root.id}
    values = {
        "title": title,
        "own_script": own_script,
        "libraries": library_tag,
        "layout": _inside_script(json.dumps(item, separators=(",", ":"))),
    }
    return re.sub(r"\{\{(\w+)\}\}", lambda found: values[found[1]], static("page.html"))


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
        model.stylesheets = [inline(css) for css in sheets]


def _inside_script(code: str) -> str:
    return re.sub(r"<(?=/script|!--)", r"\\u003c", code, flags=re.IGNORECASE)

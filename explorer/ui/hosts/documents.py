"""The pages as HTML for each host. Panel is imported only by the process that builds them."""

import base64
import gzip
import hashlib
from functools import cache


def served_files() -> dict[str, bytes]:
    """Each route's content, compressed."""
    from explorer.live.screens.catalogue import ROUTES
    from explorer.ui.pages.catalogue import PAGES
    from explorer.ui.shell.document import html, libraries, script
    from explorer.ui.shell.page import layout

    library = libraries()
    address = f"static/libraries-{hashlib.sha256(library.encode()).hexdigest()[:12]}.js"
    files = {f"/{address}": library}
    for name, route in ROUTES.items():
        files[route] = html(
            layout(PAGES[name](), is_served=True),
            f"{name.capitalize()} · RBM explorer",
            script(f'const PAGE = "{name}"', "socket", "upload"),
            f'<script src="{address}"></script>',
        )
    return {route: gzip.compress(text.encode(), 6, mtime=0) for route, text in files.items()}


@cache
def notebook_page() -> bytes:
    from explorer.ui.pages.explore import explore
    from explorer.ui.shell.document import html, inline_libraries, script
    from explorer.ui.shell.page import layout

    page = layout(explore(is_served=False), is_served=False)
    return html(page, "RBM explorer", script("", "framed"), inline_libraries()).encode()


def player(recording: bytes) -> bytes:
    """A page that plays packed frames, with no server and no network."""
    from explorer.ui.pages.replay import replay
    from explorer.ui.shell.document import html, inline_libraries, script

    code = script(f'const RECORDING = "{base64.b64encode(recording).decode()}"', "player")
    return html(replay(), "A run · RBM explorer", code, inline_libraries()).encode()

"""`serve`, `site` and `lab`."""

import argparse
import errno
import os
import shutil
import socket
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from explorer.cli import flags
from explorer.cli.stopping import stop_requests
from explorer.errors import UserError
from explorer.live.limits import VisitorLimits
from explorer.shipped import shipped

if TYPE_CHECKING:
    from explorer.live.files.lesson import Lesson
    from explorer.ui.hosts.access import Door

DEFAULT_PORT = 5006


def add_commands(commands: Any) -> None:
    serve, limits = commands.add_parser("serve", help="serve the web app"), VisitorLimits()
    add, count = serve.add_argument, {"type": flags.whole_number(1), "metavar": "N"}
    add(
        "--port",
        type=flags.whole_number(1, 65535),
        default=DEFAULT_PORT,
        metavar="N",
        help="default: %(default)s",
    )
    add(
        "--host",
        default="localhost",
        metavar="H",
        help="0.0.0.0 lets a class in; default: this machine only",
    )
    add(
        "--unix-socket",
        type=Path,
        metavar="PATH",
        help="listen here instead of on a port, for a proxy of the same user",
    )
    add("--no-browser", action="store_true", help="do not open a browser")
    add(
        "--password",
        default=os.environ.get("RBM_EXPLORER_PASSWORD"),
        help="a class password; or set RBM_EXPLORER_PASSWORD",
    )
    add(
        "--origin",
        action="append",
        default=[],
        metavar="NAME[:PORT]",
        help="another address that browsers use, such as a proxy's",
    )
    add("--prefix", default="", metavar="PATH", help="serve under this path, behind a proxy")
    add("--workers", help="training processes; default: one for each core, or for a GPU", **count)
    for name, default, meaning in (
        ("visitors", limits.visitors, "at one time"),
        ("upload", limits.upload_mb, "in MB"),
        ("weights", limits.weights, "in one model"),
        ("memory", limits.memory_mb, "MB for everyone's keyframes and uploads"),
        ("idle", limits.idle_seconds, "seconds that a run outlives its page"),
    ):
        add(f"--max-{name}", default=default, help=f"{meaning}; default: %(default)s", **count)
    flags.add_device(serve)
    add(
        "--in-browser",
        action="store_true",
        help="serve the static site, so that each visitor trains on their own device",
    )
    _add_site_options(serve)
    serve.set_defaults(run=_serve)

    site = commands.add_parser("site", help="write a static site that trains in the browser")
    site.add_argument("folder", type=Path, metavar="DIR", help="a new folder, or the last site's")
    _add_site_options(site)
    site.set_defaults(run=_site)

    lab = commands.add_parser("lab", help="open the notebooks in JupyterLab")
    lab.add_argument(
        "--folder",
        type=Path,
        default=Path("notebooks"),
        metavar="DIR",
        help="missing notebooks are copied here; default: notebooks",
    )
    lab.add_argument("--port", type=flags.whole_number(1, 65535), metavar="N")
    lab.add_argument("--no-browser", action="store_true", help="do not open a browser")
    lab.add_argument("jupyter", nargs="*", metavar="-- FLAG", help="more flags for JupyterLab")
    lab.set_defaults(run=_lab)


def _add_site_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--lesson",
        type=Path,
        metavar="FILE",
        help="a lesson in Markdown, for /learn; default: ours",
    )
    parser.add_argument(
        "--runtime",
        type=Path,
        action="append",
        metavar="DIR",
        help="a folder with Pyodide's files or NumPy's wheel, for the site; or set "
        "RBM_EXPLORER_RUNTIME; default: fetch them once",
    )


def _lesson(options: argparse.Namespace) -> "Lesson":
    from explorer.live.files.lesson import read_lesson

    return read_lesson(options.lesson.expanduser()) if options.lesson else read_lesson()


def _site_files(options: argparse.Namespace) -> dict[str, bytes]:
    from explorer.ui.site.build import site_files
    from explorer.ui.site.packaging import usable_node

    if not usable_node():
        print("If you install Node 20 or later, the site that is built will start sooner.")
    named = os.environ.get("RBM_EXPLORER_RUNTIME", "").split(os.pathsep)
    return site_files(options.runtime or [Path(each) for each in named if each], _lesson(options))


def _site(options: argparse.Namespace) -> None:
    from explorer.ui.site.build import check_free, write_site

    check_free(folder := options.folder.expanduser())
    write_site(folder, files := _site_files(options))
    print(
        f"Wrote {len(files)} files, {sum(map(len, files.values())) / 1e6:.0f} MB, to {folder}. "
        "Put them on any web server. To try the site first, run: rbm-explorer serve --in-browser"
    )


def _door(options: argparse.Namespace) -> "Door":
    from explorer.ui.hosts.access import Address, Door

    def address(origin: str) -> Address:
        try:
            return Address.parsed(origin.strip())
        except ValueError as error:
            raise UserError(
                "--origin takes one name and perhaps a port, such as class.example.org:8443 "
                f"or [2001:db8::1]:5006, not {origin!r}."
            ) from error

    if path := options.unix_socket:
        if not hasattr(socket, "AF_UNIX"):
            raise UserError("This system has no Unix sockets. Use --port instead.")
        if not path.parent.is_dir() or (path.exists() and not path.is_socket()):
            raise UserError(f"--unix-socket takes a free name in a folder that exists, not {path}.")
    origins = None if "*" in options.origin else tuple(map(address, options.origin))
    # As a browser sends it, whether it was typed with escapes or without.
    prefix = quote(f"/{options.prefix.strip('/')}".rstrip("/"), safe="/%@:!$&'()*+,;=")
    host = options.host.strip("[]").lower()
    return Door(host, options.port, prefix, origins, options.password, path)


def _serve(options: argparse.Namespace) -> None:
    from explorer.ui.hosts.server import serve, serve_site

    limits = VisitorLimits(
        options.max_visitors,
        options.max_upload,
        options.max_weights,
        options.max_memory,
        options.max_idle,
    )
    door, open_browser, lesson = _door(options), not options.no_browser, _lesson(options)
    site = _site_files(options) if options.in_browser else None
    try:
        with stop_requests() as stops:  # to the end, so that a second signal spoils no cleaning up
            if site:
                serve_site(door, site, open_browser, lambda: bool(stops))
            else:
                serve(
                    door,
                    limits,
                    options.device,
                    options.workers,
                    lesson,
                    open_browser,
                    lambda: bool(stops),
                )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise OSError(
                f"Port {options.port} is in use. Stop the other server, "
                f"or add --port {options.port + 1}."
            ) from error
        raise


def copy_notebooks(folder: Path) -> None:
    """Never over a notebook that is there already: it may hold someone's work."""
    source = shipped("notebooks")
    for notebook in [*source.glob("*.ipynb"), *source.glob("solutions/*.ipynb")]:
        target = folder / notebook.relative_to(source)
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(notebook, target)


def without_announcements(handler: object, page_config: dict[str, Any]) -> dict[str, Any]:
    """Return JupyterLab's page settings without its question about news, which covers the view."""
    disabled = [*page_config["disabledExtensions"], "@jupyterlab/apputils-extension:announcements"]
    return page_config | {"disabledExtensions": disabled}


def _lab(options: argparse.Namespace) -> None:
    from jupyterlab.labapp import LabApp

    copy_notebooks(options.folder)
    arguments = [
        f"--ServerApp.root_dir={options.folder.resolve()}",
        "--LabApp.default_url=/lab/tree/1-tour.ipynb",
        # These would ask the internet for news and updates.
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
        *([f"--port={options.port}"] if options.port else []),
        *(["--no-browser"] if options.no_browser else []),
        *(["--allow-root"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
    ]
    sys.argv = sys.argv[:1]
    server = LabApp.initialize_server([*arguments, *options.jupyter])
    server.web_app.settings["page_config_hook"] = without_announcements
    server.start()

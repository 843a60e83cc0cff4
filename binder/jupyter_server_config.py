"""Opens the tour, and puts the web app in JupyterLab's launcher."""

import sys

from explorer.cli.web import without_announcements

c = get_config()  # noqa: F821 (Jupyter provides it)

c.LabApp.default_url = "/lab/tree/notebooks/1-tour.ipynb"
c.LabApp.news_url = None
c.ServerApp.tornado_settings = {"page_config_hook": without_announcements}
c.LabApp.check_for_updates_class = "jupyterlab.NeverCheckForUpdate"
c.LabApp.extension_manager = "readonly"
c.ServerProxy.servers = {
    "rbm-explorer": {
        "command": [
            sys.executable,
            *("-m", "explorer", "serve", "--no-browser", "--unix-socket={unix_socket}"),
            # The public name is not known here. Jupyter has already checked the token and origin.
            "--origin=*",
            *("--workers=1", "--max-memory=300"),
            *("--max-visitors=6", "--max-upload=10", "--max-weights=1000000"),
        ],
        # Every user of the machine could reach a port.
        "unix_socket": True,
        # Jupyter takes its prefix off. If it passed it on, it would escape a name's % again.
        "absolute_url": False,
        "timeout": 60,
        "launcher_entry": {"title": "RBM explorer"},
    }
}

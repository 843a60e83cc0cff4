"""Opens the tour, and puts the web app in JupyterLab's launcher."""

import sys

c = get_config()  # noqa: F821 (Jupyter provides it)

c.LabApp.default_url = "/lab/tree/notebooks/1-tour.ipynb"
c.LabApp.news_url = None
c.LabApp.check_for_updates_class = "jupyterlab.NeverCheckForUpdate"
c.LabApp.extension_manager = "readonly"
c.ServerProxy.servers = {
    "rbm-explorer": {
        "command": [
            sys.executable,
            *("-m", "explorer", "serve", "--no-browser", "--port={port}"),
            "--prefix={base_url}rbm-explorer",
            # The public name is not known here. Jupyter has already checked the token and origin.
            "--origin=*",
            *("--workers=1", "--max-memory=300"),
            *("--max-visitors=6", "--max-upload=10", "--max-weights=1000000"),
        ],
        "absolute_url": True,
        "timeout": 60,
        "launcher_entry": {"title": "RBM explorer"},
    }
}

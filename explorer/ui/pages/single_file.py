"""The pages that hold all of their scripts: those in a notebook's frame, and a run's player.

Run as a module, this writes the page that its argument names to standard output.
"""

import sys

from explorer.live.files.take_home import RECORDING
from explorer.ui.pages.explore import explore
from explorer.ui.pages.replay import replay
from explorer.ui.shell.document import Scripts, html
from explorer.ui.shell.page import layout
from explorer.ui.views.run_cards import lone_plot


def single_file(name: str) -> str:
    """Return the HTML of "player", of "explore", or of the one plot that has that name."""
    if name == "player":
        tags = Scripts("player", is_inline=True).tags(RECORDING)
        return html(replay(), "A run · RBM explorer", tags)
    is_whole = name == "explore"
    page = layout(explore(is_served=False), is_served=False) if is_whole else lone_plot(name)
    return html(page, "RBM explorer", Scripts("framed", is_inline=True).tags())


if __name__ == "__main__":
    sys.stdout.buffer.write(single_file(sys.argv[1]).encode())

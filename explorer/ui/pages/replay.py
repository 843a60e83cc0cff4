"""A run to take home: the Explore page's plots, with the settings in place of the controls."""

import panel as pn

from explorer.ui.shell.page import progress, timeline
from explorer.ui.style import live_text, panel_card, root, row, text
from explorer.ui.views.run_cards import run_cards, status
from explorer.ui.widgets import button


def replay() -> pn.Column:
    guide = text(
        "<small>A recording from RBM explorer. Press Play, or drag the line below.</small>"
    )
    play = button("Play", "play", primary=True, ems=5.2)
    return root(
        row(play, progress(), guide, padding="5px 8px", flex_wrap="wrap"),
        run_cards(
            panel_card("controls", live_text("settings"), live_text("changes")), is_tapped=False
        ),
        timeline(),
        status(),
    )

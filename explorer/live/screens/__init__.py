"""Each page's state, commands and frames. `explorer.ui.pages` has their layouts."""

"""The layouts. `explorer.live.screens` has what they show and do."""

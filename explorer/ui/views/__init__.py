"""Pictures as Bokeh plots, and the cards of one run."""

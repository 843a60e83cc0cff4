"""Pages and views: the only place that names Panel, Bokeh or param."""

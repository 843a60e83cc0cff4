"""Pages and their hosts: the only place that names Panel, Bokeh or param.

A page is laid out once, and is the same for every visitor. Frames fill in its named parts, and
its controls send commands. The scripts in `static/` carry both.
"""

"""Where pages live: on a server, in a notebook, or in a file that replays a run."""

"""Pure functions from snapshots to the named parts of a frame, one file for each picture."""

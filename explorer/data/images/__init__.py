"""Image files, as whole examples or as patches."""

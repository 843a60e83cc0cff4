"""The processes and threads that hold workspaces, and who is let in."""

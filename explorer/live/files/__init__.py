"""Slow work on files, with whatever libraries it needs. Hosts lend it to the core."""

"""The answers to a recording's questions, as figures for print with their numbers."""

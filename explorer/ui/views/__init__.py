"""Empty plots. Each layer has the name of the part that `explorer.live.frames` fills it with."""

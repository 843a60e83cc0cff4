"""Tasks' work for the Recording page: each question's analysis, drawn as a frame."""

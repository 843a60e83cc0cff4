"""What is round every page: the menu, the drawers and the HTML document."""

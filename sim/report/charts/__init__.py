"""Charts. Each function draws one on the figure that it is given."""

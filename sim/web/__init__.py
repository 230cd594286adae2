"""The calculator in a browser. It computes nothing itself: it reads a form, and shows a `Page`."""

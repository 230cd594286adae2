"""Which keys a scenario has, and how each value is read and written."""

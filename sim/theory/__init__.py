"""Closed-form answers: Young, Daly and the exact solution. Shares no code with the engine."""

"""Readers of what Slurm's own tools print."""

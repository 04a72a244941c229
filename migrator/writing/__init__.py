"""Writes a plan to disk, recovers from an interrupted write, and undoes a run."""

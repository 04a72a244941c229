"""Writes a plan to disk, and takes it back."""

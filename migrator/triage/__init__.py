"""Decides which findings count, and what is left for a person to do."""

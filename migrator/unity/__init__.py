"""Reads and edits Unity's files. Nothing in this package knows about ML-Agents."""

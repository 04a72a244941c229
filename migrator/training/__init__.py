"""Reads the Python trainer's files: its configuration, demonstrations and pinned versions."""

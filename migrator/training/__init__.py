"""This package reads the Python trainer's files: its configuration, demonstrations and pinned versions."""

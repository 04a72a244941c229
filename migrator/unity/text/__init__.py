"""Reads and edits the text of Unity's prefabs, scenes and assets."""

"""Opens a project: its settings, its packages, its target release and the files that a run covers."""

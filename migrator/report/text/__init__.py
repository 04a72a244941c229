"""The reports for a terminal: the full one, the hook's and `--status`."""

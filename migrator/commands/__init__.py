"""This package holds the two commands, `migrate` and `migrate-model`."""

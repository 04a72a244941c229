"""The `migrate` and `migrate-model` commands."""

"""Puts a model on the agents of one behavior, as `migrate-model assign` does."""

"""Runs the rules and collects their edits into a plan. Nothing in this package writes to the project."""

"""This package turns what the rules want into a plan of file writes, and applies that plan."""

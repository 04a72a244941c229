"""Migrations that move values from one component to another. `stage.py` runs them."""

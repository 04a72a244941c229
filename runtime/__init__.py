"""Loads ML-Agents models and runs them."""

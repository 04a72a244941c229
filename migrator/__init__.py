"""Upgrades Unity ML-Agents projects, and checks that every model fits its agent."""

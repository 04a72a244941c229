"""Facts about the ML-Agents package, as data."""

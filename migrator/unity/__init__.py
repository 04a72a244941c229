"""This package reads and edits Unity's files, and knows nothing of ML-Agents."""

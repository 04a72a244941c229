"""Unity's files, with no knowledge of ML-Agents."""

"""This package reads C# scripts, with no knowledge of ML-Agents."""

"""Reads and edits C# scripts. Nothing in this package knows about ML-Agents."""

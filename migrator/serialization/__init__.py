"""Reads from the C# what Unity serializes, and follows those types down through the saved values."""

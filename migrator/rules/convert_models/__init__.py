"""The rule `convert-models` gives each model that the target cannot load a successor beside it."""

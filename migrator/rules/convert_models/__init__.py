"""The rule `convert-models` converts each model that the target cannot load, and saves the result beside it."""

"""Works out what prefab instances, variants and their overrides add up to."""

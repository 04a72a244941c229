"""Whether each model runs, is accepted by the engine, and fits its agents."""

"""This package holds the two commands, `migrate` and `migrate-model`."""

import gc

# Most of a run's objects, from the first import on, are used until it ends. `PlannedFiles` collects garbage itself when
# it has let go of many assets.
gc.set_threshold(3_000_000)

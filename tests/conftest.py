import os
import tempfile
from pathlib import Path

from hypothesis import settings

# Kept between test runs, so that kernels compile once; never the user's own cache.
os.environ.setdefault("MIGRATE_CACHE_DIR", str(Path(tempfile.gettempdir()) / "mlagents-migrate-tests"))

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")

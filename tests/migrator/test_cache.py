"""Tests that the cache belongs to one build of the tool."""

import pytest

from migrator import cache


@pytest.mark.parametrize("name", ["rule.py", "table.toml", "sdk_files.txt"])
def test_each_kind_of_source_file_counts_toward_the_build(tmp_path, monkeypatch, name):
    (tmp_path / "migrator").mkdir()
    monkeypatch.setattr(cache, "__file__", str(tmp_path / "migrator/cache.py"))
    builds = set()
    for content in ("one", "other"):
        (tmp_path / "migrator" / name).write_text(content)
        builds.add(cache._build_id.__wrapped__())
    assert len(builds) == 2

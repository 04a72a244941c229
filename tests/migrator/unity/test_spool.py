from migrator.unity import spool


def test_views_of_a_kept_content_take_no_room_and_what_does_not_fit_goes_to_disk(monkeypatch):
    monkeypatch.setattr(spool, "IN_MEMORY_BYTES", 12)
    store, first, second = spool.Spool(), b"0123456789", b"abcdefghij"
    kept = [store.keep(first), store.keep(memoryview(first)[:4], b"xy", memoryview(first)[6:])]
    assert "_file" not in vars(store)
    kept += [store.keep(memoryview(second)[:2], b"z"), store.keep(second)]
    assert "_file" in vars(store)
    assert [read() for read in kept] == [first, b"0123xy6789", b"abz", second]

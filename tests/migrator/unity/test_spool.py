from migrator.unity.files import spool


def test_what_does_not_fit_in_memory_goes_to_disk(monkeypatch):
    monkeypatch.setattr(spool, "IN_MEMORY_BYTES", 12)
    store, contents = spool.Spool(), [b"0123456789", b"abcdefghij", b"xy", b"klmno"]
    kept = [store.keep(contents[0])]
    assert "_file" not in vars(store)
    kept += map(store.keep, contents[1:])
    assert "_file" in vars(store)
    assert [read() for read in kept] == contents

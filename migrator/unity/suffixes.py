"""Tells a file's kind by its suffix."""


def has_suffix(path: str, *suffixes: str) -> bool:
    """Tells whether a path ends in one of these lower-case suffixes.

    Unity ignores the case of a suffix, so it compiles `Bot.CS` and opens `Arena.Unity`.
    """
    return path.lower().endswith(suffixes)

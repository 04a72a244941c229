"""The fixed set of compiled kernels. Only `abi`, `machine` and `library` are imported once they are cached."""

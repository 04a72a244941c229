"""A graph, for inputs of given shapes, as data that the kernels run."""

"""Fuzzes a model reader, and the backends on whatever it accepts. Needs `pip install atheris`.

python tests/fuzz/fuzz_models.py .nn -max_total_time=60

The first argument (.onnx, .nn or .bytes) picks the fixture models to start from; the rest are libFuzzer's.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path


def exercise(data, backends):
    """The ModelError that the data leads to, if any. Any other exception is a fault of ours."""
    import numpy as np

    import runtime

    try:
        model = runtime.load_bytes(data)
        feed = {name: np.ones([size or 2 for size in spec.shape or ()]) for name, spec in model.graph.inputs.items()}
        for backend in backends:
            runtime.create_worker(model, backend, threads=1).run(feed)
    except runtime.ModelError as error:
        return error
    return None


def main(suffix, *options):
    import atheris

    with atheris.instrument_imports(include=["runtime"]):
        import runtime.formats.nn_graph
        import runtime.formats.onnx_file
        import runtime.formats.tensorflow_graph

    runtime.limits.MAX_TENSOR_ELEMENTS = 2**20  # keeps each input quick
    backends = os.environ.get("BACKENDS", "cpu onnxruntime").split()
    corpus = tempfile.mkdtemp(prefix="fuzz-models-")
    for file in (Path(__file__).parents[2] / "fixtures" / "models").glob(f"*{suffix}"):
        shutil.copy(file, corpus)
    atheris.Setup([sys.argv[0], corpus, f"-artifact_prefix={corpus}/", *options], lambda data: exercise(data, backends))
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])

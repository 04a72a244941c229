"""Small models for the checks to judge, and short ways to ask for a verdict."""

from dataclasses import replace

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper

from fixtures.builders.onnx_models import OnnxWriter
from fixtures.make_models import FOLDER
from migrator.mlagents.releases import release
from migrator.models import ModelFile, examine


def fixture(name):
    return ModelFile(f"Assets/{name}", FOLDER / name)


def verdict(model, version="4.0.0", backends=(), engine=None, **options):
    """`model` is a ModelFile, a ModelProto or a file's bytes."""
    if isinstance(model, onnx.ModelProto):
        model = model.SerializeToString()
    file = ModelFile("Assets/Model.onnx", model) if isinstance(model, bytes) else model
    judged = replace(release(version), engine_version=engine) if engine else release(version)
    return examine(file, judged, backends, **{"use_cache": False, **options})


def faults(result):
    return [(finding.severity, finding.code) for finding in result.findings if finding.severity != "note"]


def messages(result):
    return "\n".join(finding.message for finding in result.findings)


def network(build, shape=(8,), opset=9):
    """A graph from x to y that is no policy. `build` takes the writer and the input, and gives the result."""
    writer = OnnxWriter()
    writer.output("y", build(writer, writer.input("x", *shape)), None)
    return writer.to_bytes(opset)


def policy(build, continuous=0, branches=(), memory=0):
    """A version-3 policy on 8 values. `build` takes the writer and the input, and gives the outputs by name."""
    writer = OnnxWriter()
    writer.constant_output("version_number", [3])
    writer.constant_output("memory_size", [memory])
    if continuous:
        writer.constant_output("continuous_action_output_shape", [continuous])
    if branches:
        writer.constant_output("discrete_action_output_shape", [branches])
        writer.input("action_masks", sum(branches))
    if memory:
        writer.input("recurrent_in", 1, memory)
    for name, tensor in build(writer, writer.input("obs_0", 8)).items():
        writer.output(name, tensor, None, TensorProto.INT64 if "discrete" in name else TensorProto.FLOAT)
    return writer.to_bytes()


def proto_of(name):
    return onnx.load(FOLDER / name)


def with_constant(model, name, value, dtype=np.float32):
    (tensor,) = (tensor for tensor in model.graph.initializer if tensor.name == name)
    tensor.CopyFrom(numpy_helper.from_array(np.asarray(value, dtype), name))
    return model


def without_output(model, name):
    model.graph.output.remove(next(output for output in model.graph.output if output.name == name))
    return model


def ints(writer, *values):
    return writer.constant(values, np.int64)

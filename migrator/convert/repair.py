"""Repairs an ONNX model that the target loads in principle, but whose engine gets it wrong. The rest is untouched."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
from onnx import helper

import runtime
from migrator.convert.distinct_outputs import set_nodes, with_distinct_outputs
from migrator.convert.policy import worker_for
from migrator.convert.proof import STEPS, require_agreement
from migrator.mlagents.engines import engine_of
from migrator.mlagents.generations import refusal
from migrator.mlagents.releases import Release
from migrator.models.advice import is_cured_by_repair
from migrator.models.difference import relative_difference
from migrator.models.engine_rules import check_engine
from migrator.models.facts import facts_of
from migrator.models.graph_patterns import BufferInput, buffer_inputs
from migrator.models.loaded import LoadedModel
from runtime import tensor_names as names
from runtime.graph import Graph
from runtime.policy import without_noise
from runtime.sample_inputs import sample_input

_AGENTS = 3


def needs_only_repair(source: Path, target: Release) -> LoadedModel | None:
    """Returns the model if a repair is all that it needs to work in the target."""
    loaded, engine = LoadedModel(source), engine_of(target)
    if loaded.model.format != "onnx" or engine is None or refusal(facts_of(loaded), target):
        return None
    errors = [finding for finding in check_engine(loaded, engine) if finding.severity == "error"]
    return loaded if errors and all(map(is_cured_by_repair, errors)) else None


def repair(source: Path, loaded: LoadedModel) -> tuple[bytes, float]:
    """Returns the new file for Sentis and later engines, and how far it differs from the old one under Barracuda."""
    proto = onnx.load(source)  # This takes in any weights from a second file.
    buffers = [buffer for buffer in buffer_inputs(loaded) if buffer.reordered]
    reordered = {name: buffer.name for buffer in buffers for name in buffer.reordered}
    nodes = [
        helper.make_node("Identity", [reordered[node.output[0]]], node.output, node.name)
        if node.output[0] in reordered
        else node
        for node in proto.graph.node
    ]
    set_nodes(proto, _needed_nodes(nodes, {output.name for output in proto.graph.output}))
    content = with_distinct_outputs(proto)
    return content, _largest_difference(loaded, runtime.load_bytes(content, "the repaired model").graph, buffers)


def _needed_nodes(nodes: list[onnx.NodeProto], needed: set[str]) -> list[onnx.NodeProto]:
    used = []
    for node in reversed(nodes):
        if not needed.isdisjoint(node.output):
            needed.update(node.input)
            used.append(node)
    return used[::-1]


def _largest_difference(old: LoadedModel, new: Graph, buffers: list[BufferInput]) -> float:
    """Returns how far the two models differ on the same random observations.

    The old one gets each buffer as Barracuda lays it out, and the new one row by row.
    """
    outputs = [name for name in old.graph.outputs if names.role_of(name) not in names.CONSTANTS]
    graphs = [replace(without_noise(graph.pruned_to(outputs)), outputs=tuple(outputs)) for graph in (old.graph, new)]
    original, repaired = worker_for(graphs[0]), worker_for(graphs[1], "onnxruntime")
    random, largest = np.random.default_rng(0), 0.0
    for step in range(STEPS):
        feed = {name: sample_input(spec, old.fixed_batch or _AGENTS, random) for name, spec in graphs[0].inputs.items()}
        as_in_barracuda = dict(feed)
        for name in (buffer.name for buffer in buffers if buffer.name in feed):
            batch, rows, size = feed[name].shape
            feed[name][:, 1 + step % rows :] = 0  # A buffer is padded with empty rows.
            as_in_barracuda[name] = feed[name].reshape(batch, size, rows).transpose(0, 2, 1).reshape(batch, rows, size)
        wanted, got = original.run(as_in_barracuda), repaired.run(feed)
        for name in outputs:
            largest = max(largest, require_agreement(step, name, relative_difference(got[name], wanted[name])))
    return largest

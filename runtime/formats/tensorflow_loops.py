"""Straightens the while loop of a recurrent TensorFlow graph into its one pass.

Unity always feeds a `sequence_length` of 1, so that placeholder becomes a constant and the body runs once. A tensor
array is then a tensor with one step on its first axis, carried by the array's flow value.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from runtime.model import SourceLayer


def node_of(tensor: str) -> str:
    return tensor.partition(":")[0]


def straightened(nodes: Mapping[str, SourceLayer]) -> dict[str, SourceLayer]:
    """Control flow of any other kind is left as it is, to be refused by name."""
    lengths = [n for n in nodes.values() if n.op == "Placeholder" and n.name.rpartition("/")[2] == "sequence_length"]
    if not lengths:
        return dict(nodes)
    plain = {name: _one_pass(node, nodes) for name, node in nodes.items()}
    for node in lengths:
        plain[node.name] = SourceLayer(node.name, "Const", (), {"value": np.array(1, np.int32)})
    switches = {f"{name}:1": name for name, node in nodes.items() if node.op == "Switch"}
    return {
        name: replace(node, inputs=tuple(switches.get(tensor, tensor) for tensor in node.inputs))
        for name, node in plain.items()
    }


def _one_pass(node: SourceLayer, nodes: Mapping[str, SourceLayer]) -> SourceLayer:
    def sources(of: SourceLayer) -> list[SourceLayer]:
        return [nodes[node_of(tensor)] for tensor in of.inputs]

    def copy_of(tensor: str) -> SourceLayer:
        return SourceLayer(node.name, "Identity", (tensor,), {})

    match node.op, node.inputs, [source.op for source in sources(node)]:
        case "Enter" | "NextIteration", [value], _:
            return copy_of(value)
        case ("Merge", [value, _], ["Enter", "NextIteration"]) | ("Switch", [value, _], ["Merge", "LoopCond"]):
            return copy_of(value)
        case "Exit", _, ["Switch"]:
            merges = sources(sources(node)[0])[:1]
            if [source.op for merge in merges for source in sources(merge)] == ["Enter", "NextIteration"]:
                return copy_of(merges[0].inputs[1])
        case ("TensorArrayScatterV3", [_, _, steps, _], _) | ("TensorArrayGatherV3", [_, _, steps], _):
            return copy_of(steps)
        case "TensorArrayReadV3", [_, _, steps], _:
            return SourceLayer(node.name, "Squeeze", (steps,), {"squeeze_dims": [0]})
        case "TensorArrayWriteV3", [_, _, step, _], _:
            return SourceLayer(node.name, "Pack", (step,), {"axis": 0})
    return node

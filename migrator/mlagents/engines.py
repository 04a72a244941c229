"""Lists which ONNX operators each version of Unity's inference engines imports, and which attributes it ignores.

The tables restate each version's ONNX importer (`ONNXModelImporter.cs`, later `ONNXModelConverter.cs`).
"""

import re
from typing import NamedTuple

from migrator.mlagents.releases import BARRACUDA, INFERENCE_ENGINE, SENTIS, Release

_TITLES = {BARRACUDA: "Barracuda", SENTIS: "Sentis", INFERENCE_ENGINE: "Inference Engine"}
_VERSIONS_READ = {
    BARRACUDA: """0.3.0 0.3.1 0.3.2 0.4.0 0.5.0 0.6.0 0.6.1 0.6.2 0.6.3 0.7.0 0.7.1 0.8.0 1.0.0 1.0.1 1.0.2 1.0.3 1.0.4
        1.1.0 1.1.1 1.1.2 1.2.0 1.2.1 1.3.0 1.3.1 1.3.2 1.3.3 1.4.0 2.0.0 2.1.0 2.2.0 2.2.1 2.3.0 2.3.1 2.4.0 3.0.0
        3.0.2""",
    SENTIS: "1.2.0 1.3.0 1.4.0 1.5.0 1.6.0 2.0.0 2.1.0 2.1.1 2.1.2 2.1.3",
    INFERENCE_ENGINE: "2.2.0 2.2.1 2.2.2 2.3.0 2.4.0",
}

# The operators that each version added. Inference Engine is Sentis renamed, and goes on with its numbers.
_BARRACUDA_OPERATORS = {
    "0.3.0": """Add And AveragePool BatchNormalization Cast Concat Constant Conv ConvTranspose Div Dropout Elu Equal
        Flatten Gemm GlobalAveragePool GlobalMaxPool Greater Identity InstanceNormalization LeakyRelu Less MatMul Max
        MaxPool Mean Min Mul Not Or Pad Pow Relu Reshape Selu Sigmoid Slice Softmax Squeeze Sub Sum Swish Tanh
        Unsqueeze Upsample Xor""",
    "0.3.2": """Clip Exp Log LogSoftmax Neg PRelu RandomNormal RandomNormalLike RandomUniform RandomUniformLike
        Reciprocal Sqrt""",
    "0.5.0": """Abs Ceil Floor Gather OneHot ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum Resize Round Shape
        Transpose""",
    "0.6.0": "LSTM Multinomial",
    "0.7.0": "ImageScaler",
    "0.7.1": "DepthToSpace Expand SpaceToDepth",
    "0.8.0": "LRN",
    "1.1.0": "Acos Acosh Asin Asinh Atan Atanh Cos Cosh Sin Sinh Tan TopK",
    "1.2.0": "ConstantOfShape NonMaxSuppression NonZero Split Where",
    "1.2.1": "ArgMax ArgMin LessOrEqual Tile",
    "1.3.0": "Softplus",
    "1.3.3": "Sign",
    "1.4.0": "MirrorPad Range",
    "2.2.0": "Erf HardSigmoid",
    "2.3.0": "RoiAlign ScatterND",
}
_SENTIS_OPERATORS = {
    "1.2.0": " ".join(_BARRACUDA_OPERATORS.values()).replace("MirrorPad", "")
    + """ Bernoulli CastLike Celu Compress CumSum Einsum GatherElements GatherND Gelu GreaterOrEqual HardSwish Hardmax
        IsInf IsNaN LayerNormalization Mod ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceSumSquare Scatter
        ScatterElements Shrink Size Softsign ThresholdedRelu Trilu""",
    "1.6.0": "GridSample",
    "2.2.0": "Mish",
    "2.4.0": """BitwiseAnd BitwiseNot BitwiseOr BitwiseXor BlackmanWindow DFT HammingWindow HannWindow MelWeightMatrix
        STFT""",
}

# Operator, attribute, the value that is used whatever the file says, and the version that began to read it.
# None is "as if it were not there"; for a list, one number stands for every entry.
_IgnoredAttribute = tuple[str, str, object, str | None]
_BARRACUDA_IGNORES: tuple[_IgnoredAttribute, ...] = (
    ("ArgMax", "select_last_index", 0, None),
    ("ArgMin", "select_last_index", 0, None),
    ("AveragePool", "ceil_mode", 0, None),
    ("AveragePool", "count_include_pad", 0, None),
    ("AveragePool", "dilations", 1, None),
    ("Conv", "dilations", 1, "0.8.0"),
    ("ConvTranspose", "dilations", 1, None),
    ("ConvTranspose", "group", 1, None),
    ("ConvTranspose", "output_shape", None, None),
    ("Flatten", "axis", 1, None),
    ("Gemm", "alpha", 1, None),
    ("Gemm", "beta", 1, None),
    ("Gemm", "transA", 0, "2.3.0"),
    ("LSTM", "activations", ["Sigmoid", "Tanh", "Tanh"], None),
    ("LSTM", "clip", None, None),
    ("LSTM", "direction", "forward", None),
    ("LSTM", "input_forget", 0, None),
    ("LSTM", "layout", 0, None),
    ("MaxPool", "ceil_mode", 0, None),
    ("MaxPool", "dilations", 1, None),
    ("OneHot", "axis", -1, None),
    ("RoiAlign", "mode", "avg", None),
)
_SENTIS_IGNORES: tuple[_IgnoredAttribute, ...] = (
    ("AveragePool", "ceil_mode", 0, None),
    ("AveragePool", "count_include_pad", 0, None),
    ("AveragePool", "dilations", 1, None),
    ("ConvTranspose", "dilations", 1, "2.3.0"),
    ("ConvTranspose", "group", 1, "2.3.0"),
    ("ConvTranspose", "output_shape", None, None),
    ("Gemm", "alpha", 1, "1.5.0"),
    ("Gemm", "beta", 1, "1.5.0"),
    ("LayerNormalization", "axis", -1, None),
    ("MaxPool", "ceil_mode", 0, None),
    ("MaxPool", "dilations", 1, None),
    ("RoiAlign", "coordinate_transformation_mode", "half_pixel", "2.2.0"),
)


class Engine(NamedTuple):
    """One version of one inference engine. It is judged as `known_version`, the nearest whose source was read."""

    package: str
    version: str
    known_version: str

    def __str__(self) -> str:
        return f"{_TITLES[self.package]} {self.version}"

    @property
    def is_barracuda(self) -> bool:
        return self.package == BARRACUDA

    @property
    def is_known(self) -> bool:
        return _numbers(self.version) == _numbers(self.known_version)

    def since(self, version: str) -> bool:
        """Tells whether this is that version or a later one. A preview counts as its release."""
        return _numbers(self.known_version) >= _numbers(version)

    def between(self, first: str, fixed_in: str) -> bool:
        return self.since(first) and not self.since(fixed_in)

    @property
    def highest_rank(self) -> int:
        if self.is_barracuda:
            return 6 if self.since("1.2.1") else 4
        return 8

    def operators(self) -> set[str]:
        added = _BARRACUDA_OPERATORS if self.is_barracuda else _SENTIS_OPERATORS
        return {name for version, names in added.items() if self.since(version) for name in names.split()}

    def ignored_attributes(self, operator: str) -> dict[str, object]:
        """Returns each attribute that the importer ignores, with the value that it uses instead."""
        rows = _BARRACUDA_IGNORES if self.is_barracuda else _SENTIS_IGNORES
        return {
            name: used
            for op, name, used, read_since in rows
            if op == operator and not (read_since and self.since(read_since))
        }


def engine_of(release: Release) -> Engine | None:
    """Returns the engine that a release asks for. Before 0.12 there was none that imported ONNX."""
    if not release.engine:
        return None
    known = _VERSIONS_READ[release.engine].split()
    earlier = [version for version in known if _numbers(version) <= _numbers(release.engine_version)]
    return Engine(release.engine, release.engine_version, earlier[-1] if earlier else known[0])


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d{1,9}", version.partition("-")[0])[:3])

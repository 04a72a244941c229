"""Random graphs and shapes, held to the reference backend."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import runtime
from tests.runtime.burst.support import assert_agrees, model_of, node, run
from tests.runtime.support import floats, ints

SEEDS = st.integers(0, 2**32)
SIZES = [1, 1, 2, 3, 5, 8, 16, 17, 33, 70]


class RandomGraph:
    """Grows a valid graph a node at a time, reading each shape from the reference backend."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        shape = self.random.choice(SIZES, self.random.integers(1, 4))
        self.feed = {"x": floats(*shape, seed=seed)}
        self.tensors, self.nodes, self.constants = dict(self.feed), [], {}

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def constant(self, value):
        self.constants[name := f"c{len(self.constants)}"] = value
        return name

    def weights(self, *shape):
        return self.constant(floats(*shape, seed=len(self.nodes)) / np.float32(np.sqrt(max(shape[0], 1))))

    def add(self, op, *inputs, **attributes):
        self.nodes.append(node(op, " ".join(inputs), name := f"t{len(self.nodes)}", **attributes))
        self.tensors |= run(model_of(self.nodes[-1:], self.tensors, **self.constants), self.tensors, "cpu")
        return name

    def grow(self):
        x = self.pick([name for name, value in self.tensors.items() if value.size < 50_000][-3:] or ["x"])
        growth = self.pick([self.unary, self.binary, self.binary, self.layer, self.view, self.along_axis])
        growth(x, self.tensors[x].shape, int(self.random.integers(self.tensors[x].ndim)))

    def unary(self, x, shape, axis):
        self.add(self.pick(["Relu", "Tanh", "Sigmoid", "Neg", "Abs", "LeakyRelu", "Identity", "Softsign", "Sin"]), x)

    def binary(self, x, shape, axis):
        fitting = [name for name, value in self.tensors.items() if fits(value.shape, shape)]
        other = self.pick([self.pick(fitting), self.weights(*[self.pick([1, size]) for size in shape[axis:]])])
        self.add(self.pick(["Add", "Sub", "Mul", "Max", "Min"]), *self.pick([(x, other), (other, x)]))

    def layer(self, x, shape, axis):
        columns = self.pick(SIZES)
        h = self.add("Add", self.add("MatMul", x, self.weights(shape[-1], columns)), self.weights(columns))
        if self.pick([True, False]):
            self.add("Mul", h, self.add("Sigmoid", h))
        elif len(shape) > 1:
            flipped = self.add("Transpose", h, perm=[*range(len(shape) - 2), len(shape) - 1, len(shape) - 2])
            self.add("MatMul", self.add("Tanh", flipped), self.add("Softmax", x, axis=-2))

    def view(self, x, shape, axis):
        start, step = self.random.integers(shape[axis]), self.pick([1, 1, 2, -1, -3])
        cut = [self.constant(ints(value)) for value in (start, 999 * step, axis, step)]
        op, operands, attributes = self.pick(
            [
                ("Transpose", [], {"perm": self.random.permutation(len(shape)).tolist()}),
                ("Flatten", [], {"axis": axis}),
                ("Reshape", [self.constant(self.random.permutation(shape))], {}),
                ("Slice", cut, {}),
                ("Expand", [self.constant(ints(*[3 if size == 1 else 1 for size in shape]))], {}),
                ("Concat", [x, self.add("Neg", x)], {"axis": axis}),
                ("Gather", [self.constant(ints(start, -1, 0))], {"axis": axis}),
            ]
        )
        self.add(op, x, *operands, **attributes)

    def along_axis(self, x, shape, axis):
        self.add(self.pick(["ReduceMean", "ReduceMax", "ReduceMin", "Softmax"]), x, axes=[axis], axis=axis)


def fits(shape, whole):
    return len(shape) <= len(whole) and all(a in (1, b) for a, b in zip(shape[::-1], whole[::-1], strict=False))


@given(SEEDS)
@settings(max_examples=200)
def test_random_graphs(seed):
    graph = RandomGraph(seed)
    for _ in range(12):
        graph.grow()
    names = list(graph.tensors)
    outputs = tuple(dict.fromkeys([names[-1], graph.pick(names), graph.pick(names)]))
    assert_agrees(model_of(graph.nodes, graph.feed, outputs, **graph.constants), graph.feed, 1e-3, 1e-4)


@given(st.integers(0, 110), st.integers(1, 40), st.integers(1, 150), st.booleans())
def test_every_tiling_of_a_dense_layer(rows, terms, columns, transposed):
    feed = {"x": floats(terms, rows) if transposed else floats(rows, terms)}
    nodes = [node("Gemm", "x w b", "h", transA=int(transposed), transB=1), node("Tanh", "h", "y")]
    assert_agrees(model_of(nodes, feed, w=floats(columns, terms), b=floats(columns)), feed)


@given(SEEDS)
def test_random_convolutions_and_pools(seed):
    random = np.random.default_rng(seed)

    def draw(low, high, count=None):
        return random.integers(low, high + 1, count).tolist()

    groups, channels, filters, kernel = draw(1, 2), draw(1, 5), draw(1, 20), draw(1, 4, 2)
    feed = {"x": floats(draw(1, 3), *draw(10, 14, 2), groups * channels)}
    nodes = [
        node("Transpose", "x", "image", perm=[0, 3, 1, 2]),
        node(
            "Conv", "image w b", "h", group=groups, strides=draw(1, 2, 2), dilations=draw(1, 2, 2), pads=draw(0, 1, 4)
        ),
        node("LeakyRelu", "h", "a"),
        node(
            ["MaxPool", "AveragePool"][seed % 2],
            "a",
            "p",
            kernel_shape=[2, 2],
            strides=draw(1, 3, 2),
            ceil_mode=draw(0, 1),
        ),
        node("Flatten", "p", "y"),
    ]
    assert_agrees(
        model_of(nodes, feed, w=floats(groups * filters, channels, *kernel), b=floats(groups * filters)), feed
    )


@given(SEEDS)
@settings(max_examples=300)
def test_a_graph_with_mismatched_shapes_is_refused_or_computed_as_the_reference_does(seed):
    graph = RandomGraph(seed)
    for _ in range(3):
        graph.grow()
    shape = list(graph.feed["x"].shape)
    shape[graph.random.integers(len(shape))] = graph.pick([0, *SIZES])
    feed = {"x": floats(*shape)}
    model = model_of(graph.nodes, feed, **graph.constants)
    try:
        run(model, feed, "cpu")
    except runtime.RunError:
        if 0 not in shape:  # NumPy cannot infer some empty shapes that a plan can
            np.testing.assert_raises(runtime.RunError, run, model, feed)
    else:
        assert_agrees(model, feed, 1e-3, 1e-4)

"""Plans, their memory, threads, and data that the kernels must refuse."""

import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import runtime
from fixtures.make_models import FOLDER
from runtime import limits
from runtime.backends.burst import planner, threads
from runtime.backends.burst.plan.arena import place, schedule
from runtime.backends.burst.plan.memory import FLOAT32, Buffer, View
from tests.runtime.burst.support import assert_agrees, model_of, node, run
from tests.runtime.support import floats, ints, one_node, seeded_feed

X = floats(3, 4)


def layers(count, width=64):
    nodes = []
    for n in range(count):
        nodes += [node("MatMul", f"x{n} w", f"p{n}"), node("Add", f"p{n} b", f"h{n}")]
        nodes += [node("Sigmoid", f"h{n}", f"s{n}"), node("Mul", f"h{n} s{n}", f"x{n + 1}")]
    return model_of(nodes, {"x0": X}, w=floats(width, width) / 8, b=floats(width))


def steps_of(model, feed):
    _, outputs = planner.Planner(model.graph).plan(feed)
    results = [tensor.view().buffer for tensor in outputs.values()]
    return schedule(results), results


def test_a_layer_with_its_bias_and_activation_is_one_step_and_buffers_are_reused():
    steps, results = steps_of(layers(10), {"x0": floats(5, 64)})
    assert [step.kernel for step in steps] == ["product"] * 10
    assert place(steps, results)[1] == 2 * floats(5, 64).nbytes


def test_constants_are_folded_and_a_chain_is_one_step():
    nodes = [node("Sqrt", "c", "root"), node("Div", "x root", "a"), node("Relu", "a", "b"), node("Exp", "b", "y")]
    steps, _ = steps_of(model_of(nodes, {"x": X}, c=np.float32(4)), {"x": X})
    assert [step.kernel for step in steps] == ["chain"]


def test_no_data_goes_through_the_reference_operators(monkeypatch):
    monkeypatch.setattr(planner, "evaluate", None)
    assert_agrees(layers(2), {"x0": floats(5, 64)})


def test_any_tensor_inside_a_fused_layer_can_be_asked_for():
    model, feed = layers(1), {"x0": floats(5, 64)}
    for name in ("x0", "w", "p0", "h0", "s0"):
        wanted, got = (run(model, feed, backend, outputs=[name, "x1"]) for backend in ("cpu", "burst"))
        np.testing.assert_allclose(got[name], wanted[name], atol=1e-5, strict=True)
        np.testing.assert_allclose(got["x1"], wanted["x1"], atol=1e-5, strict=True)


def test_a_chain_longer_than_the_registers_or_the_call_stack():
    nodes = [node("Add", f"x{n} c", f"x{n + 1}") for n in range(3000)]
    assert run(model_of(nodes, {"x0": X}, c=1.0), {"x0": np.float32([0])})["x3000"] == 3000


def test_results_belong_to_the_caller():
    worker, x = runtime.create_worker(layers(1), "burst"), floats(2, 64)
    first = worker.run({"x0": x})["x1"]
    kept = first.copy()
    worker.run({"x0": -x})
    np.testing.assert_array_equal(first, kept)
    assert first.flags.owndata and first.flags.c_contiguous


@pytest.mark.parametrize("rows", [2, 500], ids=["copied", "read in place"])
def test_a_feed_may_have_any_layout_and_is_neither_changed_nor_kept(rows):
    worker, x = runtime.create_worker(layers(1), "burst"), floats(rows, 64)
    wanted = worker.run({"x0": x})["x1"]
    unaligned = np.frombuffer(b"\0" + x.tobytes(), np.float32, offset=1).reshape(x.shape)
    for same in (
        np.asfortranarray(x),
        x[::-1].copy()[::-1],
        unaligned,
        x.astype(">f4"),
        x.astype(float),
        x.tolist(),
        x,
    ):
        worker.run({"x0": np.zeros_like(x)})
        np.testing.assert_array_equal(worker.run({"x0": same})["x1"], wanted)
    np.testing.assert_array_equal(x, floats(rows, 64))
    alive = weakref.ref(x)
    del x, same
    assert alive() is None


def test_each_shape_is_planned_once(monkeypatch):
    planned, plan = [], planner.Planner.plan
    monkeypatch.setattr(planner.Planner, "plan", lambda self, feed: planned.append(len(feed["x0"])) or plan(self, feed))
    worker = runtime.create_worker(layers(1), "burst")
    assert [len(worker.run({"x0": floats(rows, 64)})["x1"]) for rows in (1, 1, 7, 0, 1, 7)] == [1, 1, 7, 0, 1, 7]
    assert planned == [1, 7, 0]


def test_a_shape_that_is_fed_gets_a_plan_for_each_value():
    nodes = [node("Concat", "rows rest", "shape", axis=0), node("Reshape", "x shape", "y")]
    worker = runtime.create_worker(model_of(nodes, {"x": X, "rows": ints(1)}, rest=ints(-1)), "burst")
    for rows in (2, 6, 2):
        np.testing.assert_array_equal(worker.run({"x": X * rows, "rows": ints(rows)})["y"], X.reshape(rows, -1) * rows)


def test_a_shape_that_is_drawn_is_refused():
    nodes = [node("RandomUniform", "", "n", shape=[1]), node("Cast", "n", "size", to=7), node("Expand", "x size", "y")]
    with pytest.raises(runtime.ModelError, match="depends on the random node 'n'"):
        run(model_of(nodes, {"x": X}), {"x": X})


@pytest.mark.parametrize("file", ["camera.onnx", "recurrent.onnx", "discrete.nn"])
def test_threads_change_no_bit(file, monkeypatch):
    model = runtime.load(FOLDER / file)
    feed = seeded_feed(model, batch=301)
    alone = run(model, feed, threads=1)
    monkeypatch.setattr("runtime.backends.burst.worker._SHARED_NANOSECONDS", 0)
    monkeypatch.setattr(threads, "_NANOSECONDS_EACH", 1)
    for _ in range(5):
        np.testing.assert_equal(run(model, feed, threads=4), alone)


def test_calls_from_several_threads_do_not_mix():
    worker, inputs = runtime.create_worker(layers(3), "burst"), [floats(200, 64, seed=n) for n in range(20)]
    wanted = [worker.run({"x0": x}) for x in inputs]
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_equal(list(pool.map(lambda x: worker.run({"x0": x}), inputs)), wanted)


@pytest.mark.parametrize("index", [4, -5, 2**62, -(2**63)])
@pytest.mark.parametrize(
    ("op", "count", "threads"), [("Gather", 1, 1), ("Gather", 100_000, 3), ("GatherElements", 1, 1)]
)
def test_an_index_out_of_range_is_refused_and_the_worker_goes_on(index, op, count, threads):
    indices = np.zeros((1, count), np.int64)
    model = model_of([node(op, "table i", "y", axis=1)], {"i": indices}, table=X)
    worker = runtime.create_worker(model, "burst", threads=threads)
    indices[0, -1] = index
    with pytest.raises(runtime.RunError, match=f"{op} node 'y' fails: an index is out of range"):
        worker.run({"i": indices})
    indices[0, -1] = -1
    assert worker.run({"i": indices})["y"].flat[-1] == X[-1 if op == "Gather" else 0, -1]


@pytest.mark.parametrize(
    ("op", "x", "constants", "attributes"),
    [
        ("Add", X, [floats(3)], {}),
        ("Add", X, [], {}),
        ("Gemm", X, [floats(4, 2), floats(3)], {}),
        ("MatMul", X, [floats(2, 5, 2)], {}),
        ("Conv", floats(1, 2, 4, 4), [floats(1, 2, 5, 5)], {}),
        ("Conv", floats(1, 2, 4, 4), [floats(1, 3, 2, 2)], {}),
        ("Conv", floats(1, 2, 4, 4), [floats(3, 2, 2, 2), floats(2)], {}),
        ("Conv", floats(1, 2, 4, 4), [floats(1, 2, 2, 2)], {"strides": [0, 1]}),
        ("Conv", floats(1, 2, 4, 4), [floats(1, 2, 2, 2)], {"strides": [1.5, 1]}),
        ("Conv", floats(1, 2, 4, 4), [floats(1, 2, 2, 2)], {"pads": [-1, 0, 0, 0]}),
        ("MaxPool", floats(1, 2, 4, 4), [], {"kernel_shape": [2]}),
        ("Concat", X, [floats(2, 5)], {"axis": 0}),
        ("Reshape", X, [ints(5, 5)], {}),
        ("Transpose", X, [], {"perm": [0, 0]}),
        ("Slice", X, [ints(0), ints(1), ints(2)], {}),
        ("Tile", X, [ints(-1, -1)], {}),
        ("Gather", X, [np.float32([0])], {}),
        ("Gather", floats(0, 2), [ints(0)], {}),
        ("GatherElements", X, [np.zeros((1, 5), np.int64)], {}),
        ("ArgMax", floats(0, 2), [], {}),
        ("Multinomial", floats(2, 0), [], {}),
        ("RandomNormalLike", X, [], {"scale": "wide"}),
        ("LSTM", floats(1, 2, 4), [floats(1, 12, 4), floats(1, 12, 2)], {}),
        ("Einsum", X, [X], {"equation": "ij,jk->ik"}),
        ("Pow", ints(2), [ints(-1)], {}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_node_is_named(op, x, constants, attributes):
    with pytest.raises(runtime.RunError, match=f"{op} node 'node' fails"):
        run(one_node(op, x, *constants, **attributes), {"x": x})


@pytest.mark.parametrize(("shape", "strides", "offset"), [((7,), (1,), 0), ((2, 3), (3, 1), 1), ((2,), (-1,), 0)])
def test_no_view_reaches_outside_its_buffer(shape, strides, offset):
    with pytest.raises(ValueError, match="outside"):
        View(Buffer(6, FLOAT32), shape, strides, offset)


@pytest.mark.parametrize(("count", "rows"), [(1, 1000), (100, 100)], ids=["buffers", "tables"])
def test_the_memory_of_a_plan_has_a_limit(monkeypatch, count, rows):
    monkeypatch.setattr(limits, "MAX_LIVE_BYTES", 200_000)
    with pytest.raises(runtime.LimitError, match="together are over the limit"):
        run(layers(count), {"x0": floats(rows, 64)})

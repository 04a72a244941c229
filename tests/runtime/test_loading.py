"""Telling formats apart, refusing bad files, and reading ONNX."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import runtime
from fixtures.builders.onnx_models import OnnxWriter
from fixtures.make_models import FOLDER
from runtime import errors
from runtime.formats.onnx_file import to_proto
from runtime.formats.tensorflow_proto import graph_message
from tests.runtime.support import run

FORMATS = {"continuous.onnx": "onnx", "continuous.nn": "nn", "continuous_05.bytes": "tensorflow"}
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 9\n"


def small_proto():
    """y = relu(x + [1, 2])"""
    writer = OnnxWriter()
    writer.output("y", writer.add("Relu", writer.add("Add", writer.input("x", 2), writer.constant([1, 2]))), None)
    return onnx.load_from_string(writer.to_bytes())


def result_of(proto):
    return run(proto.SerializeToString(), {"x": [[-5, 1]]})["y"]


@pytest.mark.parametrize(("file", "format"), FORMATS.items())
def test_the_format_is_told_by_content(tmp_path, file, format):
    path = tmp_path / "модель.dat"
    path.write_bytes((FOLDER / file).read_bytes())
    model = runtime.load(path)
    assert (model.name, model.format) == ("модель.dat", format)


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (b"", errors.EmptyFileError),
        (POINTER, errors.LfsPointerError),
        (b"\xef\xbb\xbf" + POINTER.replace(b"\n", b"\r\n"), errors.LfsPointerError),
        (b"%YAML 1.1\n", errors.UnknownFormatError),
        (bytes(100), errors.UnknownFormatError),
    ],
)
def test_a_file_that_is_no_model_is_named_with_its_cause(data, kind):
    with pytest.raises(kind, match=r"^Walker\.onnx: the file is"):
        runtime.load_bytes(data, "Walker.onnx")


def test_a_missing_file_or_a_folder_is_a_model_error(tmp_path):
    for path in (tmp_path / "gone.onnx", tmp_path):
        with pytest.raises(errors.UnreadableFileError):
            runtime.load(path)


@pytest.mark.parametrize("file", FORMATS)
def test_a_file_cut_anywhere_is_refused(file):
    data = (FOLDER / file).read_bytes()
    cuts = set(range(1, len(data)))
    if FORMATS[file] == "tensorflow":  # it has no end mark: cut between two nodes, it is a smaller graph
        nodes = graph_message().FromString(data).node
        cuts -= {graph_message()(node=nodes[:count]).ByteSize() for count in range(len(nodes))}
    for length in cuts:
        with pytest.raises(errors.DamagedModelError, match="cut off"):
            runtime.load_bytes(data[:length])


def test_an_unknown_operator_is_named_and_the_model_can_still_be_inspected():
    proto = small_proto()
    proto.graph.node[0].domain = "com.example"
    proto.graph.node[1].op_type = "Det"
    with pytest.raises(runtime.UnsupportedOperatorError, match=r"Det, com\.example\.Add \(opset 9\)") as caught:
        runtime.load_bytes(proto.SerializeToString())
    assert caught.value.model.source_proto == proto
    with pytest.raises(runtime.UnsupportedOperatorError):
        runtime.create_worker(caught.value.model, "cpu")


@pytest.mark.parametrize("backend", ["cpu", "onnxruntime"])
def test_outputs_that_nothing_produces_and_repeated_node_names_are_tolerated(backend):
    proto = small_proto()
    proto.graph.output.append(helper.make_empty_tensor_value_info("memory_size"))
    proto.graph.node[1].name = proto.graph.node[0].name
    model = runtime.load_bytes(proto.SerializeToString())
    assert model.missing_outputs == ("memory_size",)
    assert runtime.create_worker(model, backend).run({"x": [[-5, 1]]})["y"].tolist() == [[0, 3]]


def test_nodes_are_put_in_order():
    proto = small_proto()
    proto.graph.node.reverse()
    assert result_of(proto).tolist() == [[0, 3]]


@pytest.mark.parametrize(("source", "reason"), [("y", "cycle"), ("nowhere", "'nowhere', which nothing produces")])
def test_broken_wiring_is_refused(source, reason):
    proto = small_proto()
    proto.graph.node[0].input[1] = source
    with pytest.raises(errors.DamagedModelError, match=reason):
        result_of(proto)


def test_half_precision_is_computed_in_single():
    proto = small_proto()
    proto.graph.input[0].type.tensor_type.elem_type = TensorProto.FLOAT16
    proto.graph.initializer[0].CopyFrom(numpy_helper.from_array(np.float16([1, 2048]), "w0"))
    np.testing.assert_array_equal(result_of(proto), np.float32([[0, 2049]]), strict=True)


def test_a_graph_survives_being_written_as_onnx():
    graph = runtime.load(FOLDER / "recurrent.onnx").graph
    again = runtime.load_bytes(to_proto(graph).SerializeToString()).graph
    assert (again.nodes, again.inputs, again.outputs) == (graph.nodes, graph.inputs, graph.outputs)
    np.testing.assert_equal(again.constants, graph.constants)


class TestExternalData:
    @pytest.fixture
    def folder(self, tmp_path):
        (tmp_path / "models").mkdir()
        for path in (tmp_path / "outside.bin", tmp_path / "models" / "weights.bin"):
            path.write_bytes(np.float32([99, 10, 20]).tobytes())
        return tmp_path / "models"

    def saved(self, folder, location, offset=4):
        proto = small_proto()
        tensor = proto.graph.initializer[0]
        tensor.ClearField("raw_data")
        tensor.data_location = TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value=str(location))
        tensor.external_data.add(key="offset", value=str(offset))
        (folder / "model.onnx").write_bytes(proto.SerializeToString())
        return folder / "model.onnx"

    @pytest.mark.parametrize("backend", ["cpu", "onnxruntime"])
    def test_is_read_from_the_models_folder(self, folder, backend):
        worker = runtime.create_worker(runtime.load(self.saved(folder, "weights.bin")), backend)
        assert worker.run({"x": [[0, 0]]})["y"].tolist() == [[10, 20]]

    def test_is_never_read_outside_it(self, folder):
        for location in ("../outside.bin", folder.parent / "outside.bin"):
            with pytest.raises(errors.UnreadableFileError, match="outside the model's folder"):
                runtime.load(self.saved(folder, location))

    def test_is_never_read_through_a_link_that_leaves_it(self, folder):
        try:
            (folder / "link.bin").symlink_to(folder.parent / "outside.bin")
            (folder / "loop.bin").symlink_to(folder / "loop.bin")
        except OSError:
            pytest.skip("this account cannot make symbolic links")
        with pytest.raises(errors.UnreadableFileError, match="outside the model's folder"):
            runtime.load(self.saved(folder, "link.bin"))
        with pytest.raises(errors.UnreadableFileError, match=r"loop\.bin"):
            runtime.load(self.saved(folder, "loop.bin"))

    def test_that_is_missing_or_short_is_named(self, folder):
        with pytest.raises(errors.UnreadableFileError, match=r"'gone\.bin' is missing"):
            runtime.load(self.saved(folder, "gone.bin"))
        with pytest.raises(errors.DamagedModelError, match="'w0' is damaged"):
            runtime.load(self.saved(folder, "weights.bin", offset=8))
        with pytest.raises(errors.UnreadableFileError, match="no folder"):
            runtime.load_bytes(self.saved(folder, "weights.bin").read_bytes())

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from migrator.mlagents.agent_shape import Actions
from migrator.training import demo as demo_module
from migrator.training import demo_steps
from migrator.training.demo import DemoError, read_demo
from migrator.training.demo_steps import recorded_observations
from tests.migrator.training.recordings import assembled, field, observation, old_recording, png, recording, varint


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("demos") / "Prise é.demo"

    def save(content):
        path.write_bytes(content)
        return path

    return save


def test_a_recording_is_described(saved):
    demo = read_demo(saved(recording(observation([8]), observation([3, 4, 6], png(4, 6)), branches=(3, 2))))
    assert json.loads(json.dumps(demo.as_json())) == {
        "format": "demo",
        "name": "Take",
        "behavior": "Walker?team=0",
        "steps": 3,
        "episodes": 1,
        "mean_reward": 0.5,
        "observations": [[8], [3, 4, 6]],
        "continuous_actions": 2,
        "discrete_branches": [3, 2],
        "channels_first": True,
        "recorded_before_0_12": False,
    }
    assert "8, 3 x 4 x 6" in str(demo.describe())
    assert "from ML-Agents 3.0 on" in str(demo.describe())


@pytest.mark.parametrize("release", ["0.10", "0.11"])
def test_the_form_from_before_0_12_is_read(saved, release):
    path = saved(old_recording(release))
    demo = read_demo(path)
    assert (demo.is_old_form, demo.observations, demo.actions) == (True, ((4, 6, 1), (6,)), Actions(0, (3, 2)))
    image, vector = recorded_observations(path)
    np.testing.assert_allclose(image, np.full((2, 4, 6, 1), 0.4), atol=1e-6)
    assert vector.tolist() == [[0, 1, 2, 3, 4, 5]] * 2


def test_continuous_actions_from_before_1_7_are_read(saved):
    step = field(1, field(13, observation([8])))
    assert read_demo(saved(assembled(field(3, [5]) + field(6, 1), [step]))).actions == Actions(5)


@pytest.mark.parametrize("shape", [(4, 6, 3), (3, 4, 6)])
def test_png_images_come_back_channels_last(saved, shape):
    (images,) = recorded_observations(saved(recording(observation(shape, png(4, 6)), observation([0]))), limit=2)
    assert (images.shape, images.dtype) == ((2, 4, 6, 3), np.float32)
    np.testing.assert_allclose(images[1, 3, 5], [1, 0, 0.2], atol=1e-6)


def test_uncompressed_images_come_back_channels_last(saved):
    (images,) = recorded_observations(saved(recording(observation([2, 2, 2], channels_first=True))))
    assert images[0, 0, 1].tolist() == [1, 5]


def test_stacked_gray_images_follow_their_channel_mapping(saved):
    stacked = observation([4, 6, 2], png(4, 6) + png(4, 6, (0, 0, 0)), mapping=[0, 0, 0, 1, 1, 1])
    (images,) = recorded_observations(saved(recording(stacked)))
    np.testing.assert_allclose(images[0, 0, 0], [0.4, 0], atol=1e-6)


def test_a_recording_that_unity_never_closed_is_read_to_its_end(saved):
    assert len(recorded_observations(saved(recording(steps=5, counted_steps=0)))[0]) == 5


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "does not start with a recording's header"),
        (b"Just some notes about the level, saved under the wrong name, and long enough to be read." * 2, "header"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "git lfs pull"),
        (recording(steps=0), "holds no step"),
        (recording()[:-5], "cut off"),
        (recording(steps=0) + varint(1 << 30), "limit of 64 MB"),
        (recording(counted_steps=2**31 - 1), "limit of 10,000,000 steps"),
        (recording(counted_steps=0) + bytes(100), "step 4 does not hold"),
        (recording(observation([-8])), "sizes of its observations"),
        (recording(*[observation([1])] * 1001), "limit of 1000 observations"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(saved, content, cause):
    with pytest.raises(DemoError, match=rf"Prise é\.demo cannot be read.*{cause}"):
        read_demo(saved(content))


def test_oversized_recordings_are_refused(saved, monkeypatch):
    monkeypatch.setattr(demo_steps, "MAX_VALUES", 20)
    with pytest.raises(DemoError, match="once unpacked"):
        recorded_observations(saved(recording()))
    monkeypatch.setattr(demo_module, "MAX_DEMO_BYTES", 20)
    with pytest.raises(DemoError, match="over the limit"):
        read_demo(saved(recording()))


@given(
    shapes=st.lists(st.lists(st.integers(1, 5), min_size=1, max_size=3).map(tuple), min_size=1, max_size=4),
    continuous=st.integers(0, 300),
    branches=st.lists(st.integers(1, 300), max_size=4).map(tuple),
    steps=st.integers(1, 4),
    name=st.text(max_size=4),
)
def test_what_was_recorded_is_read_back(saved, shapes, continuous, branches, steps, name):
    path = saved(recording(*map(observation, shapes), continuous=continuous, branches=branches, steps=steps, name=name))
    demo = read_demo(path)
    assert (demo.name, demo.steps, demo.actions) == (name, steps, Actions(continuous, branches))
    assert list(demo.observations) == shapes
    assert [array.shape for array in recorded_observations(path)] == [(steps, *shape) for shape in shapes]


@given(st.data())
def test_a_damaged_file_is_refused_or_read_consistently(saved, data):
    whole = [recording(observation([3]), observation([3, 4, 6], png(4, 6))), old_recording(), old_recording("0.11")]
    content = bytearray(data.draw(st.sampled_from(whole)))
    start = data.draw(st.integers(0, len(content)))
    content[start : start + data.draw(st.integers(0, 3))] = data.draw(st.binary(max_size=3))
    try:
        demo, arrays = read_demo(saved(content)), recorded_observations(saved(content))
    except DemoError as refusal:
        assert refusal.cause and refusal.help
    else:
        assert [array.shape[1:] for array in arrays] == [shape for shape in demo.sensor_shapes if all(shape)]

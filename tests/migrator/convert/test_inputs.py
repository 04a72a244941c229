from dataclasses import replace

import pytest

from migrator.convert import ConversionError
from migrator.convert.inputs import inputs_for
from migrator.mlagents.releases import release
from tests.migrator.convert.shapes import agent

EYE, MAP = (20, 24, 3), (8, 8, 1)
MODEL = {"vector_observation": (10,), "visual_observation_0": EYE, "visual_observation_1": MAP}


def laid_out(shape, to="4.0.0", model=MODEL, is_recurrent=False):
    return inputs_for(model, shape, release(to), is_recurrent=is_recurrent)


@pytest.mark.parametrize("sensors", [(EYE, (4,), MAP, (6,)), (EYE, None, MAP, (6,)), (EYE, (4,), None, (6,))])
def test_each_sensor_gets_an_input_and_one_of_unknown_size_takes_what_is_left(sensors):
    layout = laid_out(agent(*sensors))
    assert layout.version == 3
    assert [(one.name, one.source, one.shape) for one in layout.observations] == [
        ("obs_0", "visual_observation_0", EYE),
        ("obs_1", "vector_observation", (4,)),
        ("obs_2", "visual_observation_1", MAP),
        ("obs_3", "vector_observation", (6,)),
    ]


@pytest.mark.parametrize(
    "shape",
    [
        None,
        agent(EYE, None, MAP, None),
        agent(EYE, (4,), MAP, (6,), unnamed=[1]),
        agent(EYE, MAP, (9,)),
        agent(MAP, EYE, (10,)),
        agent(EYE, (10,)),
        agent(EYE, MAP, (10,), (5, 2)),
    ],
)
def test_a_split_that_cannot_be_told_gives_version_2_or_refuses_a_recurrent_model(shape):
    layout = laid_out(shape)
    assert (layout.version, [one.name for one in layout.observations]) == (2, list(MODEL))
    if shape:
        with pytest.raises(ConversionError, match="20 x 24 x 3 and 8 x 8 x 1 and 10"):
            laid_out(shape, is_recurrent=True)


def test_a_camera_of_unknown_size_never_takes_the_width_that_is_left():
    shape = agent(None, (4,))
    shape = replace(shape, sensors=(replace(shape.sensors[0], kind="render-texture"), shape.sensors[1]))
    assert laid_out(shape, model={"vector_observation": (10,)}).version == 2


def test_an_unknown_sensor_for_which_nothing_is_left():
    shape = agent(EYE, MAP, (10,), None)
    assert laid_out(shape).version == 2
    assert len(laid_out(shape, is_recurrent=True).observations) == 3


def test_before_2_0_the_result_is_version_2_and_cannot_be_recurrent():
    assert laid_out(agent(EYE, MAP, (10,)), "1.9.1").version == 2
    with pytest.raises(ConversionError, match=r"only from ML-Agents 2\.0"):
        laid_out(agent(EYE, MAP, (10,)), "1.9.1", is_recurrent=True)


def test_a_recurrent_model_alone_says_what_was_assumed():
    layout = laid_out(None, is_recurrent=True)
    assert [one.shape for one in layout.observations] == [EYE, MAP, (10,)]
    assert "one vector sensor of 10" in layout.assumption


def test_cameras_keep_their_numeric_order():
    model = {f"visual_observation_{k}": (k + 1, 1, 1) for k in (10, 2, 1)}
    assert [one.shape[0] for one in laid_out(None, model=model).observations] == [2, 3, 11]

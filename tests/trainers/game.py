"""Stands in for a built game with one Roller agent, so that a real trainer can train without Unity.

`try_trainers.py` has `mlagents-learn` start it in the trainer's own environment, so it must run on Python 3.8.
"""

import argparse
import random
from itertools import count

import grpc
from mlagents_envs.communicator_objects.unity_message_pb2 import UnityMessageProto
from mlagents_envs.communicator_objects.unity_to_external_pb2_grpc import UnityToExternalProtoStub
from mlagents_envs.environment import UnityEnvironment

BEHAVIOR = "RollerLearning?team=0"
OBSERVATIONS, CONTINUOUS_ACTIONS, EPISODE_LENGTH = 8, 2, 20
OK, CONTINUOUS = 200, 1


def message():
    empty = UnityMessageProto()
    empty.header.status = OK
    return empty


def greeting():
    hello = message()
    hello.unity_output.rl_initialization_output.communication_version = UnityEnvironment.API_VERSION
    return hello


def describe_behavior(output):
    brain = output.rl_initialization_output.brain_parameters.add(brain_name=BEHAVIOR, is_training=True)
    if hasattr(brain, "action_spec"):
        brain.action_spec.num_continuous_actions = CONTINUOUS_ACTIONS
    else:
        brain.vector_action_size.append(CONTINUOUS_ACTIONS)
        brain.vector_action_space_type = CONTINUOUS


def observe(output, step):
    """Adds the agent's state. At the end of an episode Unity sends its last state, and the first of the next."""
    episode, position = divmod(step, EPISODE_LENGTH)
    agents = output.rl_output.agentInfos[BEHAVIOR].value
    if step and not position:
        agents.add(id=episode - 1, reward=1, done=True)
    agents.add(id=episode)
    for agent in agents:
        observation = agent.observations.add(shape=[OBSERVATIONS])
        observation.float_data.data.extend(random.random() for _ in range(OBSERVATIONS))


def play(port):
    trainer = UnityToExternalProtoStub(grpc.insecure_channel(f"localhost:{port}"))
    trainer.Exchange(greeting(), wait_for_ready=True, timeout=60)
    trainer.Exchange(message())
    for step in count():
        state = message()
        if not step:
            describe_behavior(state.unity_output)
        observe(state.unity_output, step)
        if trainer.Exchange(state).header.status != OK:
            return


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--mlagents-port", type=int, required=True)
    play(parser.parse_known_args()[0].mlagents_port)

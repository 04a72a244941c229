"""Fuzzes the reader of Unity's files and the rewrite. Needs `pip install atheris`.

python -m tests.fuzz.fuzz_assets -max_total_time=60

Each input stands as a prefab between an old source and a scene that overrides it. The arguments are libFuzzer's.
"""

import random
import sys
import tempfile
from pathlib import Path

VALUES = (b"", b" []", b" {}", b" [1, [2]]", b" {fileID: 10}", b" -1", b" 99999999999", b" 'a\n\n'", b"\n  - a: 1")


def exercise(project, originals, data):
    """A damaged file is refused or rewritten, and a second run has nothing left to do."""
    for path, content in {**originals, "Middle.prefab": data}.items():
        project.add(path, content)
    for write in project.plan(to="2.0.1", use_cache=False, skip=("convert-models",)).writes:
        (project.root / write.path).write_bytes(write.after)
    assert not project.plan("Base.prefab", "Middle.prefab", "Level.unity", use_cache=False, validate=True).writes


def with_lines_changed(data, chance):
    """Damage that mostly leaves valid YAML, and so reaches further than changed bytes do."""
    lines = data.split(b"\n")
    place, other = chance.randrange(len(lines)), chance.choice(lines)
    key = lines[place].partition(b":")[0]
    revalued = [key + b":" + value for value in (other.partition(b":")[2], *VALUES)]
    lines[place : place + 1] = chance.choice([[], [lines[place], other], [other], [chance.choice(revalued)]])
    return b"\n".join(lines)


def main(*options):
    import atheris

    with atheris.instrument_imports(include=["migrator"]):
        import migrator.pipeline  # noqa: F401
    from migrator.mlagents.components import CAMERA, RAY_3D
    from migrator.unity.prefabs.hierarchy import nested_id
    from tests.projects import HEADER, UnityProject, behavior, instance, old_behavior, one_object, stripped

    folder = Path(tempfile.mkdtemp(prefix="fuzz-assets-"))
    project = UnityProject(folder / "Project", "2.0.1")
    script = project.add_script("Walker", body='[FormerlySerializedAs("pace")] public int speed;')
    agent = (script, "agentParameters:\n  maxStep: 100\npace: 2")
    sensors = (RAY_3D.guid, "sensorName: 'a\n\n  b'\ndetectableTags:\n- wall\n- "), (CAMERA.guid, "width: 20")
    overrides = [(10, "m_BrainParameters.vectorActionSize.Array.size", 2), (11, "agentParameters.maxStep", 5)]
    overrides += [(10, "m_InferenceDevice", 0), (11, "pace", 3), (12, "detectableTags.Array.data[0]", "goal")]
    outer = overrides + [(nested_id(64, target), *rest) for target, *rest in overrides]
    base = one_object(old_behavior([3], 0), agent, *sensors)
    originals = {"Base.prefab": base, "Level.unity": instance(7, "Middle.prefab", outer)}
    variant = instance(64, "Base.prefab", overrides, removed=[13]) + stripped(
        74, "MonoBehaviour", 64, "Base.prefab", 10
    )
    seeds = (base, variant, variant.replace("\n", "\r\n"), one_object(behavior(2, [3]), agent) + variant)
    (corpus := folder / "corpus").mkdir()
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes((HEADER + seed).encode())
    arguments = [sys.argv[0], str(corpus), f"-artifact_prefix={folder}/", "-max_len=8000", *options]

    def mutate(data, max_size, seed):
        return with_lines_changed(data, random.Random(seed))[:max_size] if seed % 3 else atheris.Mutate(data, max_size)

    atheris.Setup(arguments, lambda data: exercise(project, originals, data), custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])

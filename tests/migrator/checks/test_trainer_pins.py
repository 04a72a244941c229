import pytest
from hypothesis import given
from hypothesis import strategies as st

from migrator.checks.trainer_pins import pin_findings
from migrator.mlagents.releases import RELEASES, release
from migrator.mlagents.trainers import TRAINERS, Limit, trainer_for
from migrator.training.requirements import requirements_in
from tests.migrator.agents.walkers import Walkers, walker

CONDA = "name: game\ndependencies:\n  - python={}\n  - pytorch::pytorch=2.2\n  - pip:\n    - mlagents==1.1.0\n"
PROJECT = '[project]\nrequires-python = "{}"\ndependencies = ["mlagents==1.1.0", "torch>=2.2,<2.3"]\n'


def subjects(path, content, installed="4.1.0"):
    found = pin_findings({path: content if isinstance(content, bytes) else content.encode()}, release(installed))
    return [(finding.subject, finding.line) for finding in found if finding.severity == "warning"]


@pytest.mark.parametrize(
    ("installed", "content", "expected"),
    [
        ("4.1.0", "mlagents==0.30.0", [("mlagents", 1)]),
        ("4.1.0", "mlagents<1", [("mlagents", 1)]),
        ("4.1.0", "# ours\r\nmlagents==0.28.0\r\n".encode("utf-16"), [("mlagents", 2)]),
        ("4.1.0", "\ufeffmlagents==1.1.0\ntorch==2.9.0+cu128", [("torch", 2)]),
        ("4.1.0", "mlagents\nTorch >= 2.9  # for the new card", [("torch", 2)]),
        ("4.1.0", "mlagents==1.1.0\nsetuptools==84.0.0\nnumpy~=1.26.0", [("numpy", 3), ("setuptools", 2)]),
        ("4.1.0", "mlagents==1.1.0\nmlagents_envs==1.0.0", [("mlagents-envs", 2)]),
        ("2.0.1", "mlagents==0.26.0\nprotobuf==4.25.3\nnumpy==1.24.*", [("protobuf", 2), ("numpy", 3)]),
        ("2.0.1", "mlagents==0.30.0\ntorch==1.11.0\nprotobuf==3.20.*\nnumpy>=1.20", []),
        ("1.0.8", "mlagents==0.16.1\ntensorflow-gpu==2.10.0", [("tensorflow", 2)]),
        ("4.1.0", "mlagents==1.1.0\ntorchvision==9.0\n# torch==2.9\ntorch==2.9; platform_machine == 'arm64'", []),
        ("4.1.0", "mlagents==1.2.0.dev0\ntorch==2.9", []),
        ("4.1.0", "torch==2.9\nprotobuf==6.0", []),
    ],
    ids=range(13),
)
def test_a_pin_that_stops_the_trainer_is_a_warning_on_its_line(installed, content, expected):
    assert subjects("requirements.txt", content, installed) == expected


@pytest.mark.parametrize(
    ("path", "content", "expected"),
    [
        ("environment.yml", CONDA.format("3.10.12=h1_0"), []),
        ("environment.yml", CONDA.format("3.10"), [("python", 3)]),
        ("environment.yml", CONDA.format("3.11.4"), [("python", 3)]),
        ("pyproject.toml", PROJECT.format(">=3.10"), []),
        ("pyproject.toml", PROJECT.format(">=3.11"), [("python", 2)]),
        ("pyproject.toml", PROJECT.format("==3.10.*") + '[tool.uv]\noverride-dependencies = ["grpcio==1.78.0"]', []),
        (
            "pyproject.toml",
            '[tool.poetry.dependencies]\nmlagents = "^1.0"\ntorch = {version = "2.9.1"}',
            [("torch", 3)],
        ),
        (
            "Pipfile",
            '[packages]\nmlagents = "==1.1.0"\nnumpy = "*"\n[requires]\npython_version = "3.9"',
            [("python", 5)],
        ),
    ],
    ids=range(8),
)
def test_the_lists_of_other_installers_are_read_too(path, content, expected):
    assert subjects(path, content) == expected


@pytest.mark.parametrize("trainer", TRAINERS, ids=lambda trainer: trainer.name)
def test_what_we_say_to_install_has_no_finding(trainer):
    installed = next(known for known in RELEASES if known.since("1.0") and trainer_for(known) == trainer)
    lines = [f"python=={trainer.python.split()[-1]}", *trainer.install_command.replace('"', "").split()[2:]]
    assert pin_findings({"requirements.txt": "\n".join(lines).encode()}, installed) == []


def test_the_note_on_open_limits_is_gone_once_its_help_is_followed():
    (finding,) = pin_findings({"requirements.txt": b"mlagents==0.26.0\nnumpy>=1.20\n"}, release("2.0.1"))
    assert (finding.severity, finding.help) == ("note", "Add protobuf<3.21, numpy<1.24 and six.")
    followed = b"mlagents==0.26.0\nnumpy>=1.20\nprotobuf<3.21\nnumpy<1.24\nsix\n"
    assert pin_findings({"requirements.txt": followed}, release("2.0.1")) == []


def test_another_trainer_is_only_noted_beside_a_file_with_the_right_one(tmp_path):
    project = Walkers(tmp_path, "4.1.0")
    project.add("Walker.prefab", walker())
    project.write("requirements/old.txt", "mlagents==0.28.0\n")
    assert [finding.severity for finding in project.check().findings] == ["warning"]
    project.write("conda.yaml", CONDA.format("3.10.12") + "    - setuptools<81\n")
    assert [finding.severity for finding in project.check().findings] == ["note"]


VERSIONS = st.tuples(*[st.integers(0, 3)] * 3)
SIGNS = {"==": tuple.__eq__, ">=": tuple.__ge__, ">": tuple.__gt__, "<=": tuple.__le__, "<": tuple.__lt__}


@given(st.lists(st.tuples(st.sampled_from(sorted(SIGNS)), VERSIONS), min_size=1, max_size=3), VERSIONS)
def test_a_requirement_allows_every_version_that_meets_all_its_clauses(clauses, version):
    def written(numbers):
        return ".".join(map(str, numbers))

    line = "torch" + ", ".join(sign + written(bound) for sign, bound in clauses)
    just_that = Limit("torch", written(version), f"{written(version)}.1")
    is_allowed = all(SIGNS[sign](version, bound) for sign, bound in clauses)
    assert requirements_in(line.encode(), ["torch"])["torch"].allows_any_of(just_that) == is_allowed

"""The results of a run: the plan that the reports show, and what applying it did."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from migrator.findings import Finding
from migrator.mlagents.agent_shape import AgentShape
from migrator.mlagents.model_facts import ModelFacts
from migrator.unity.files.spool import Stored

AgentStatus = Literal["ok", "failed", "unverified", "no-model"]
Mode = Literal["write", "dry-run", "check"]

_CANNOT_WRITE = ("read-only", "outside-project")


@dataclass(frozen=True)
class Change:
    """One thing that a rule changes. `line` refers to the file as it was read."""

    path: str
    line: int
    rule: str
    message: str


class FileWrite:
    """A file's new content. Contents may be kept on disk, and are then read each time they are asked for."""

    def __init__(
        self,
        path: str,
        before: bytes | Stored | None,
        after: bytes | Stored,
        needs: tuple[str, ...] = (),
        moved_from: str | None = None,
    ) -> None:
        self.path, self._before, self._after = path, before, after
        self.needs = needs
        """Other files of the plan that this one depends on. A forced upgrade writes it only together with them."""
        self.moved_from = moved_from
        """Where the file lies now, if the plan moves it to `path` unchanged."""

    def __repr__(self) -> str:
        return f"FileWrite({self.path!r})"

    @property
    def before(self) -> bytes | None:
        """The content on disk, or None for a new file."""
        return self._before() if callable(self._before) else self._before

    @property
    def after(self) -> bytes:
        return self._after() if callable(self._after) else self._after


@dataclass(frozen=True)
class Conversion:
    """One model that an upgrade rewrites, and how it compared with its original."""

    source: str
    destination: str
    version: int
    largest_difference: float
    steps: int


@dataclass(frozen=True)
class BackendResult:
    """The outcome of running one model on one backend."""

    status: Literal["ok", "failed", "not-run"]
    detail: str = ""
    largest_difference: float | None = None
    """The largest difference between its outputs and those of the `cpu` backend."""
    adapter: str | None = None
    nodes_on_cpu: int | None = None


@dataclass(frozen=True)
class ModelResult:
    """The outcome of checking and running one model file."""

    path: str
    format: str | None
    """None where the file could not be read."""
    backends: dict[str, BackendResult] = field(default_factory=dict)
    facts: ModelFacts | None = None
    findings: tuple[Finding, ...] = ()
    hidden_errors: tuple[str, ...] = ()
    """The codes of its errors that migrate.toml or the baseline hides, or that lie in an unused example."""


@dataclass(frozen=True)
class AgentResult:
    """The verdict on one Behavior Parameters component, in the file itself or in one of its prefab instances."""

    path: str
    line: int
    file_id: str
    source_id: str | None
    name: str
    """The GameObject's name."""
    behavior: str
    model: str | None
    status: AgentStatus
    findings: tuple[Finding, ...] = ()
    """The agent's own findings and its model's."""
    shape: AgentShape | None = None
    mismatched: tuple[str, ...] = ()
    """The names of the sensors, actuators and model inputs that do not fit."""
    backend: str | None = None
    """The backend that stands in for the agent's inference device."""
    model_inputs: tuple[str | None, ...] = ()
    """The model input that each of the shape's sensors feeds, or None where there is none or it cannot be told."""
    team: int | None = None
    """The Team Id, or None where it cannot be read."""
    behavior_type: int = 0
    """0 for Default, 1 for Heuristic Only, and 2 for Inference Only."""
    baselined: bool = False
    """Whether the baseline already lists why this agent is unverified, so that --strict lets it pass."""
    hidden_errors: tuple[str, ...] = ()
    """The codes of its errors that are hidden, as for a model. They do not change its status."""
    in_unused_example: bool = False
    """Whether it is in one of Unity's examples that the team does not use."""


@dataclass(frozen=True)
class Applied:
    """The outcome of applying a plan."""

    written: tuple[str, ...] = ()
    """The files that now hold their planned content: all of the plan's, or none."""
    findings: tuple[Finding, ...] = ()
    failed: bool = False
    """Whether the plan was left unwritten."""
    can_be_undone: bool = field(default=False, compare=False)
    """Whether the run kept a record for `undo`."""


@dataclass(frozen=True)
class Step:
    """One thing that is left for a person to do."""

    text: str
    codes: tuple[str, ...] = ()
    """The codes of the findings that it is about."""


class UnusedExamples(NamedTuple):
    """The files of Unity's examples that the team does not use. There are none if it has no agents but theirs."""

    paths: frozenset[str] = frozenset()
    how_to_delete: str = ""
    """In an upgrade, advice on deleting the examples that have faults, as far as that breaks nothing."""

    def alone_have(self, finding: Finding) -> bool:
        """Tells whether a finding is a warning in one of these files. An error concerns the whole project."""
        return finding.severity == "warning" and finding.path in self.paths


@dataclass
class Plan:
    """Everything that one run found and would write in one project. Paths are relative to `root`."""

    root: Path
    target: str
    """The ML-Agents release for which the assets are written. It is empty for a project without ML-Agents."""
    target_reason: str = ""
    installed: str | None = None
    installed_evidence: str = ""
    """Where the installed release was read, or why it could not be told."""
    judged_against: str = ""
    is_preview: bool = False
    """Whether the project is from before 1.0 and no target was chosen. Such a plan cannot be applied."""
    validated: bool = True
    strict: bool = False
    assets_read: int = 0
    changes: list[Change] = field(default_factory=list)
    writes: list[FileWrite] = field(default_factory=list)
    conversions: list[Conversion] = field(default_factory=list)
    agents: list[AgentResult] = field(default_factory=list)
    models: list[ModelResult] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    """Every finding once, those of agents and models included."""
    ignored: int = 0
    """How many findings the settings left out."""
    next_steps: list[str] = field(default_factory=list)
    """What is left for a person after an upgrade, in order."""
    outer_folders: tuple[str, ...] = ()
    """The named folders that hold the project, such as "..". Only under these may a file outside it be written."""
    is_upgrade: bool = False
    """Whether --to was given for the whole project."""
    editor: str | None = None
    """The Unity version that last opened the project, if it can be read."""
    baselined: int = 0
    """How many findings the baseline hid."""
    steps: list[Step] = field(default_factory=list)
    """The same as `next_steps`, with the findings that each step is about."""
    saved_since: Callable[[], list[str]] | None = field(default=None, repr=False, compare=False)
    """Returns the files that were saved after the plan had read them, and that it depends on."""
    obstacles: list[Finding] = field(default_factory=list)
    """The errors that stand in the way of an upgrade."""
    is_forced: bool = False
    is_blocked: bool = False
    """Whether obstacles keep the plan from being applied. The other fields show what it would do without them."""
    recorded_values: int = 0
    """How many values without a successor an upgrade adds to migrate-record.json."""
    findings_of_rules: list[Finding] = field(default_factory=list)
    """What the rules reported of the files as they read them, before any check ran."""
    lines_as_planned: bool = False
    """Whether the lines of findings and agents count in the files as the plan leaves them, not as read."""
    error_codes: frozenset[str] = frozenset()
    """The codes that `errors` in migrate.toml lists. A warning with one of them stops the write too."""
    unused_examples: UnusedExamples = field(default_factory=UnusedExamples, repr=False)

    @property
    def uses_mlagents(self) -> bool:
        return bool(self.target)

    def replace_findings(self, change: Callable[[Finding], Finding]) -> None:
        """Replaces each finding with what `change` makes of it, also where an agent or a model lists it."""
        self.findings, self.obstacles = list(map(change, self.findings)), list(map(change, self.obstacles))
        self.models = [replace(model, findings=tuple(map(change, model.findings))) for model in self.models]
        self.agents = [
            replace(agent, findings=tuple(map(change, agent.findings))) if agent.findings else agent
            for agent in self.agents
        ]

    def fails(self, agent: AgentResult) -> bool:
        """Tells whether this agent fails the run."""
        return agent.status == "failed" or (agent.status == "unverified" and self.strict and not agent.baselined)

    def exit_status(self, mode: Mode, applied: Applied | None = None) -> int:
        """Returns 0 when clean, 1 for an error or a change pending under `check`, and 2 if a file cannot be written."""
        if mode not in get_args(Mode):
            raise ValueError(f"The mode must be one of {', '.join(get_args(Mode))}, not {mode!r}.")
        if self.is_blocked:
            return 2 if mode == "write" and any(found.code in _CANNOT_WRITE for found in self.obstacles) else 1
        if applied and applied.failed:
            return 2
        has_error = any(finding.severity == "error" for finding in self.findings)
        is_pending = mode == "check" and bool(self.writes)
        return int(has_error or is_pending or (self.strict and any(map(self.fails, self.agents))))

"""Runs all the checks of one model, and loads the model only for what the cache does not know."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import asdict, astuple, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from migrator.cache import Cache, digest
from migrator.explain import has_tag
from migrator.findings import Finding, error, note, warning
from migrator.mlagents.agent_shape import Actions
from migrator.mlagents.engines import engine_of
from migrator.mlagents.model_facts import Generation, ModelFacts, TensorFacts
from migrator.mlagents.releases import Release
from migrator.models.advice import UNPLACED, explain_tensorflow
from migrator.models.requirements import check_contract, check_suffix
from migrator.results import BackendResult, ModelResult
from migrator.unity.suffixes import has_suffix
from runtime import LfsPointerError, ModelError, UnsupportedOperatorError

if TYPE_CHECKING:
    from migrator.models.loaded import LoadedModel

_TRY_IN_UNITY = "Try the model in the editor: this says nothing about whether Unity runs it."
_MAX_HASHED_BYTES = 2**29


class ModelFile(NamedTuple):
    """A model to be checked, which may be on disk or in memory."""

    path: str
    """The path that findings show."""
    source: Path | bytes
    """The file itself, or the content of a file that this run would write."""
    scope: str = ""
    """The brain to use, in a TensorFlow graph that holds several. If it is empty, the first is used."""

    def content_hash(self) -> str | None:
        """Returns a hash of the content, or None for a file that loading will refuse at once."""
        if isinstance(self.source, bytes):
            return digest(self.source)
        try:
            if not self.source.is_file() or self.source.stat().st_size > _MAX_HASHED_BYTES:
                return None
            return digest(self.source.read_bytes())
        except OSError:
            return None


def read_facts(file: ModelFile, use_cache: bool = True) -> ModelFacts | Finding:
    """Returns what the file says about itself, or the finding that says why it cannot be read."""
    try:
        return _Examination(file, use_cache).facts()
    except _UnreadableModelError as fault:
        return replace(fault.finding, path=file.path)


def examine(
    file: ModelFile,
    release: Release,
    backends: Iterable[str],
    actions: Actions | None = None,
    use_cache: bool = True,
    is_policy: bool = False,
) -> ModelResult:
    """Checks a model against a release and its engine, and runs it on each backend.

    `actions` are an agent's: they tell the branches where the model gives only their sum. Without them and without
    `is_policy`, a graph that no ML-Agents trainer wrote is taken for one that the project's own code runs.
    """
    examination = _Examination(file, use_cache)
    results = dict.fromkeys(backends, BackendResult("not-run"))
    try:
        facts = examination.facts()
        is_policy = is_policy or actions is not None
        findings = [*check_suffix(facts, file.path, is_policy), *check_contract(facts, release, is_policy)]
        is_usable = not any(has_tag(found, "prevents-trial-run") and found.severity == "error" for found in findings)
        rollout = actions_to_run(facts, actions) if is_usable else None
        findings += examination.engine(facts, release)
        for backend in results:
            results[backend], found = examination.run(facts, backend, rollout)
            findings += found
    except _UnreadableModelError as fault:
        return ModelResult(file.path, None, results, None, (replace(fault.finding, path=file.path),))
    findings += _not_run_findings(results)
    placed = dict.fromkeys(replace(finding, path=file.path) for finding in findings)
    return ModelResult(file.path, facts.format, results, facts, tuple(placed))


def actions_to_run(facts: ModelFacts, agent: Actions | None) -> Actions | None:
    """Returns the actions for a trial run, which are the model's own. An agent with others gets its own finding."""
    if not facts.generation or not (facts.continuous_size or facts.discrete_size):
        return None
    if facts.branches is not None:
        return Actions(facts.continuous_size, facts.branches)
    fits = agent and sum(agent.branches) == facts.discrete_size and min(agent.branches) > 0
    return Actions(facts.continuous_size, agent.branches if agent and fits else (facts.discrete_size,))


def _not_run_findings(results: dict[str, BackendResult]) -> list[Finding]:
    reasons = {backend: result.detail for backend, result in results.items() if result.status == "not-run"}
    if len(reasons) == len(results):
        return [
            warning("model-unverified", UNPLACED, f"The model was not run: {reason}.", _TRY_IN_UNITY)
            for reason in reasons.values()
        ]
    return [
        note("backend-not-run", UNPLACED, f"Not run on {backend}: {reason}.", "The other backends' results stand.")
        for backend, reason in reasons.items()
    ]


class _UnreadableModelError(Exception):
    def __init__(self, finding: Finding) -> None:
        self.finding = finding


class _Examination:
    """The checks of one model. Each result is cached under the file's content and whatever else it depends on."""

    def __init__(self, file: ModelFile, use_cache: bool) -> None:
        self._file = file
        self._digest = file.content_hash() if use_cache else None
        self._cache = Cache("models", enabled=self._digest is not None)

    @functools.cached_property
    def _loaded(self) -> "LoadedModel":
        from migrator.models.loaded import LoadedModel

        try:
            loaded = LoadedModel(self._file.source, self._file.scope)
        except ModelError as fault:
            raise _UnreadableModelError(_why_unreadable(fault)) from fault
        # The hash says nothing of weights in another file, nor of a file that a trainer replaced meanwhile.
        if self._digest and (loaded.has_external_data or self._file.content_hash() != self._digest):
            self._cache = Cache("models", enabled=False)
        return loaded

    def _cached(self, part: str, compute: Callable[[], tuple[Any, bool]]) -> Any:
        """Returns one part of the result, from the cache if it is there.

        `compute` returns a JSON value, and whether that may be cached because it depends on nothing but the key.
        """
        key = f"{self._digest} {self._file.scope!r} {part}"
        if (value := self._cache.get(key)) is None:
            value, is_cacheable = compute()
            if is_cacheable:
                self._cache.put(key, value)
        return value

    def facts(self) -> ModelFacts:
        if has_suffix(self._file.path, ".sentis"):
            message = "A .sentis file is in Unity's own serialized format, which this tool cannot read."
            help = "Refer to the .onnx file that it was made from, or try it in the editor."
            raise _UnreadableModelError(warning("model-unverified", UNPLACED, message, help))

        def read() -> tuple[Any, bool]:
            from migrator.models.facts import facts_of

            return asdict(facts_of(self._loaded)), True

        return _restored_facts(self._cached("facts", read))

    def engine(self, facts: ModelFacts, release: Release) -> list[Finding]:
        def judge() -> tuple[Any, bool]:
            from migrator.models.engine_rules import check_engine

            engine = engine_of(release)
            if facts.format == "tensorflow":
                return [astuple(found) for found in explain_tensorflow(self._loaded, facts, release)], True
            if engine is None or not (facts.format == "onnx" or engine.is_barracuda):
                return [], True
            return [astuple(found) for found in check_engine(self._loaded, engine)], True

        stored = self._cached(f"engine {release} {release.engine} {release.engine_version}", judge)
        return [Finding(*found) for found in stored]

    def run(self, facts: ModelFacts, backend: str, actions: Actions | None) -> tuple[BackendResult, list[Finding]]:
        def execute() -> tuple[Any, bool]:
            from migrator.models import trial_run

            result, findings = trial_run.execute(self._loaded, facts, backend, actions)
            # Which adapter there is, if any, and what else keeps a backend from running, can change at any time.
            # So can the library behind a backend's own failure.
            is_backends_fault = any(has_tag(found, "of-one-backend") for found in findings)
            is_cacheable = backend != "gpu" and result.status != "not-run" and not is_backends_fault
            return [astuple(result), [astuple(found) for found in findings]], is_cacheable

        result, findings = self._cached(f"run {backend} {actions}", execute)
        return BackendResult(*result), [Finding(*found) for found in findings]


def _why_unreadable(fault: ModelError) -> Finding:
    message = f"The model cannot be read: {fault.reason}."
    if isinstance(fault, LfsPointerError):
        return error("lfs-pointer", UNPLACED, message, fault.help)
    if isinstance(fault, UnsupportedOperatorError):
        return warning("model-unverified", UNPLACED, message, fault.help)
    return error("model-unreadable", UNPLACED, message, fault.help)


def _restored_facts(stored: dict[str, Any]) -> ModelFacts:
    """Rebuilds the facts from their cached JSON, which has lists in place of tuples."""
    fields: dict[str, Any] = {name: tuple(item) if isinstance(item, list) else item for name, item in stored.items()}
    for name in ("inputs", "outputs"):
        fields[name] = tuple(TensorFacts(**tensor | {"shape": tuple(tensor["shape"])}) for tensor in stored[name])
    for name in ("observations", "constants"):
        fields[name] = {key: tuple(values) for key, values in stored[name].items()}
    fields["generation"] = Generation(stored["generation"])
    return ModelFacts(**fields)

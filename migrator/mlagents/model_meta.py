"""Reads and writes a model's `.meta`, which decides the file ID that assets must refer to it by."""

import re

from migrator.mlagents.releases import BARRACUDA, INFERENCE_ENGINE, Release

MODEL_SUFFIXES = (".onnx", ".nn", ".sentis")

NAMED_ID = 5022602860645237092
"""The file ID that Unity 2019 and later derive from the name `main obj`."""
NUMBERED_ID = 11400000
TEXT_ASSET_ID = 4900000

_NUMBERED = re.compile(rb"\n +(-?\d{1,20}): main obj\s")
_ANY_NUMBERED = re.compile(rb"\n +(114\d{5}): ")
_IN_NAME_TABLE = re.compile(rb"first:\s+\d+: (-?\d{1,20})\s+second: main obj\s")
_FIXED_BATCH = re.compile(rb"- name: batch\s+size: ([1-9]\d{0,8})\s")


def fixed_batch(meta: bytes) -> int | None:
    """Returns the batch size that Inference Engine's import settings put in place of the dynamic one, if any."""
    return int(found[1]) if (found := _FIXED_BATCH.search(meta)) else None


def main_object_ids(meta: bytes) -> tuple[int, ...]:
    """Returns the file IDs by which an asset can refer to the model.

    Without a name table there are two, and the editor's version decides which one works.
    """
    if b"TextScriptImporter:" in meta:
        return (TEXT_ASSET_ID,)
    if listed := _NUMBERED.search(meta) or _IN_NAME_TABLE.search(meta):
        return (int(listed[1]),)
    if named_otherwise := _ANY_NUMBERED.findall(meta):  # the first Barracuda importer named it after the file
        return tuple(map(int, named_otherwise))
    return (NAMED_ID,) if b"internalIDToNameTable:" in meta else (NUMBERED_ID, NAMED_ID)


def has_name_table(meta: bytes) -> bool:
    """Tells whether references depend on a table in the `.meta`, which Unity drops when the engine changes."""
    return b"ScriptedImporter:" in meta and main_object_ids(meta) != (NAMED_ID,)


def without_name_table(meta: bytes) -> bytes:
    """Returns the `.meta` with an empty name table, so that the model gets `NAMED_ID`."""
    line_end = b"\r\n" if b"\r\n" in meta else b"\n"
    emptied = b"  internalIDToNameTable: []" + line_end
    content, count = _NAME_TABLE.subn(emptied, meta, count=1)
    return content if count else re.sub(rb"ScriptedImporter:[ \r]*\n", lambda line: line[0] + emptied, meta, count=1)


def names_model_by_path(meta: bytes) -> bool:
    """Tells whether the model's file ID is a hash of its path, as with the importer of ML-Agents 0.7 and 0.8."""
    return _FIRST_IMPORTER in meta and not has_name_table(meta)


_NAME_TABLE = re.compile(rb"(?m)^  (?:fileIDToRecycleName|internalIDToNameTable):.*\n(?:  [ -].*\n)*")
_FIRST_IMPORTER = b"83221ad3db87f4b3b91b041047cb2bc5"
_IMPORTER = "683b6cb6d0a474744822c888b46772c9"
_NN_IMPORTER = "19ed1486aa27d4903b34839f37b8f69f"
_INFERENCE_ENGINE_IMPORTER = "f22407ba6b4157b4a93d0a670bd3dd57"


def meta_file(guid: str, target: Release, is_nn: bool = False) -> bytes:
    """Returns a new `.meta` for an ONNX model or a `.nn` file, with the importer of the target's engine."""
    importer = _INFERENCE_ENGINE_IMPORTER if target.engine == INFERENCE_ENGINE else _IMPORTER
    if is_nn:
        importer = _NN_IMPORTER
    if target.since("2.0"):
        settings = ["internalIDToNameTable: []", "externalObjects: {}", "serializedVersion: 2"]
    else:  # Unity 2018 knows only this table, and later editors still read it
        settings = ["fileIDToRecycleName:", "  11400000: main obj", "  11400002: model data", "externalObjects: {}"]
    settings += ["userData: ", "assetBundleName: ", "assetBundleVariant: "]
    settings.append(f"script: {{fileID: 11500000, guid: {importer}, type: 3}}")
    if target.engine == BARRACUDA and not is_nn:
        settings += ["optimizeModel: 1", "forceArbitraryBatchSize: 1", "treatErrorsAsWarnings: 0"]
    lines = ["fileFormatVersion: 2", f"guid: {guid}", "ScriptedImporter:", *(f"  {line}" for line in settings)]
    return "".join(f"{line}\n" for line in lines).encode()

"""The .meta file that makes Unity import a converted model under a GUID known in advance."""

from migrator.mlagents.releases import BARRACUDA, INFERENCE_ENGINE, Release

_IMPORTER = "683b6cb6d0a474744822c888b46772c9"
_INFERENCE_ENGINE_IMPORTER = "f22407ba6b4157b4a93d0a670bd3dd57"


def meta_file(guid: str, target: Release) -> bytes:
    importer = _INFERENCE_ENGINE_IMPORTER if target.engine == INFERENCE_ENGINE else _IMPORTER
    if target.since("2.0"):
        settings = ["internalIDToNameTable: []", "externalObjects: {}", "serializedVersion: 2"]
    else:  # Unity 2018 knows only this table, and later editors still read it
        settings = ["fileIDToRecycleName:", "  11400000: main obj", "  11400002: model data", "externalObjects: {}"]
    settings += ["userData: ", "assetBundleName: ", "assetBundleVariant: "]
    settings.append(f"script: {{fileID: 11500000, guid: {importer}, type: 3}}")
    if target.engine == BARRACUDA:
        settings += ["optimizeModel: 1", "forceArbitraryBatchSize: 1", "treatErrorsAsWarnings: 0"]
    lines = ["fileFormatVersion: 2", f"guid: {guid}", "ScriptedImporter:", *(f"  {line}" for line in settings)]
    return "".join(f"{line}\n" for line in lines).encode()

"""Times planning on copies of a Unity project, scaled up. The project itself is only read.

    python benchmarks/planning.py PROJECT [--megabytes 100 1000] [--scene-megabytes 50 200] [--libraries]

It also times an upgrade of the project, and a check with 400 MB of binary terrain beside it.

Needs psutil, and unityparser for --libraries.
"""

import argparse
import hashlib
import io
import os
import re
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import psutil

ASSETS = (".prefab", ".unity")
STAND_ONCE = (".cs", ".onnx", ".nn", ".bytes")
PLAN = ("--dry-run", "--no-validate", "--no-cache", "--format", "json")


def median_seconds(work, runs=3):
    def once():
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(runs))


def against(baseline, work, rounds=5):
    """Returns the work's time, and its ratio to the baseline's. They take turns, since a machine's speed drifts."""
    pairs = [(median_seconds(baseline, 1), median_seconds(work, 1)) for _ in range(rounds)]
    return statistics.median(own for _, own in pairs), statistics.median(own / other for other, own in pairs)


def indexing(files):
    return lambda: [len(re.findall(rb"\n--- !u!\d+ &-?\d+", file.read_bytes())) for file in files]


def migrate(*arguments, cache=None):
    environment = os.environ | ({"MIGRATE_CACHE_DIR": str(cache)} if cache else {})
    return subprocess.Popen(["migrate", *map(str, arguments)], stdout=subprocess.DEVNULL, env=environment)


def peak_megabytes(process):
    watched, peak = psutil.Process(process.pid), 0
    while process.poll() is None:
        peak = max(peak, watched.memory_info().rss)
        time.sleep(0.01)
    return peak / 1e6


def assets_of(project):
    return sorted(path for path in (project / "Assets").rglob("*") if path.suffix in ASSETS)


def size_of(files):
    return sum(file.stat().st_size for file in files) / 1e6


def writable_copy(source, destination):
    for file in (path for path in source.rglob("*") if path.is_file() and "Library" not in path.parts):
        copy = destination / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    return destination


def add_copies(project, megabytes):
    """Repeats the assets, each copy with GUIDs of its own."""
    assets = project / "Assets"
    files = {path.relative_to(assets): path.read_bytes() for path in assets.rglob("*") if path.is_file()}
    files = {path: text for path, text in files.items() if not path.name.removesuffix(".meta").endswith(STAND_ONCE)}
    own = {re.search(rb"guid: (\w+)", text)[1] for path, text in files.items() if path.suffix == ".meta"}
    for copy in range(1, round(megabytes / size_of(assets_of(project)))):
        fresh = {guid: hashlib.md5(b"%d%s" % (copy, guid)).hexdigest().encode() for guid in own}
        for path, text in files.items():
            file = assets / f"Copy{copy}" / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(re.sub(rb"(?<=guid: )\w{32}", lambda found, to=fresh: to.get(found[0], found[0]), text))


def make_components_differ(project):
    """Equal components are parsed once, which flatters a project made of copies."""
    for number, file in enumerate(assets_of(project)):
        file.write_bytes(file.read_bytes().replace(b"ClassIdentifier: ", b"ClassIdentifier: File%d" % number))


def add_large_scene(project, megabytes):
    """One scene that holds the objects of all assets over and over, each time with file IDs of its own."""
    texts = [file.read_bytes() for file in assets_of(project)]
    bodies = [text[text.index(b"--- !u!") :] for text in texts if b"--- !u!" in text]
    ids = {}
    with (project / "Assets" / "Large.unity").open("wb") as scene:
        scene.write(b"%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n")
        turn = 0
        while scene.tell() < megabytes * 1e6:

            def renumbered(found, turn=turn):
                return found[1] + b"%d" % ids.setdefault((turn, found[2]), len(ids) + 1)

            body = bodies[turn % len(bodies)]
            scene.write(re.sub(rb"(\d &|\{fileID: )(-?[1-9]\d*)(?=[}\s])", renumbered, body))
            turn += 1


def report_planning(label, project):
    files = assets_of(project)
    seconds, ratio = against(indexing(files), lambda: migrate(project / "Assets", *PLAN).wait())
    memory = peak_megabytes(migrate(project / "Assets", *PLAN))
    print(f"{label}, {size_of(files):.0f} MB: {seconds:.2f} s, {ratio:.0f}x indexing, {memory:.0f} MB of memory")


def report_hook(project, cache):
    migrate(project / "Assets", cache=cache).wait()
    prefab = next(file for file in assets_of(project) if b"m_BrainParameters:" in file.read_bytes())
    migrate("--check", prefab, cache=cache).wait()
    hook, ratio = against(
        lambda: subprocess.run([sys.executable, "-c", "import click, ruamel.yaml"], check=True),
        lambda: (prefab.touch(), migrate("--check", prefab, cache=cache).wait()),
        rounds=15,
    )
    print(f"--check of {prefab.name} there: {hook:.2f} s, {ratio:.1f}x importing click and ruamel.yaml")


def report_first_check(project, cache):
    def check(*flags):
        migrate(project / "Assets", "--check", *flags, cache=cache).wait()

    first = median_seconds(check, 1)
    print(f"--check: {first:.1f} s with an empty cache,", end=" ")
    print(
        f"{median_seconds(lambda: check('--no-cache')):.2f} s with kernels, {median_seconds(check):.2f} s with verdicts"
    )


def report_check(project, cache):
    check = (project / "Assets", "--check", "--no-cache")
    seconds, ratio = against(indexing(assets_of(project)), lambda: migrate(*check, cache=cache).wait())
    print(f"--check of all of it: {seconds:.1f} s, {ratio:.0f}x indexing")


def report_upgrade(project, cache):
    def upgrade(folder):
        migrate(project, "--to", "latest", "--dry-run", "--no-cache", "--format", "json", cache=folder).wait()

    first = median_seconds(lambda: upgrade(tempfile.mkdtemp(dir=cache)))
    print(f"upgrade: {first:.1f} s with an empty cache, {median_seconds(lambda: upgrade(cache)):.1f} s with kernels")


def report_terrain(project):
    """Each file has the header of a binary asset of Unity 2019, no references, and then 20 MB of objects."""
    before, size = median_seconds(lambda: migrate(project / "Assets", *PLAN).wait()), 20_000_000
    for number in range(20):
        header = struct.pack(">4I", 64, size, 21, 4096) + bytes(4) + b"2019.4.40f1\0"
        (project / f"Assets/Terrain{number}.asset").write_bytes(header.ljust(4096, b"\0") + os.urandom(size - 4096))
    after = median_seconds(lambda: migrate(project / "Assets", *PLAN).wait())
    print(f"planning: {before:.2f} s, and {after:.2f} s beside 400 MB of binary terrain")


def report_libraries(project, scratch):
    from ruamel.yaml import YAML
    from unityparser import UnityDocument

    warnings.simplefilter("ignore")  # ruamel.yaml reads Unity's built-in GUID as a float, and says so each time

    def with_unityparser(file):
        UnityDocument.load_yaml(file).dump_yaml(scratch / "saved")
        return (scratch / "saved").read_bytes()

    def with_ruamel(file):
        # It takes neither `stripped` nor a tag directive that holds for all documents.
        text = re.sub(r"(?m)^--- !u!(\d+) (&\S+).*", r"--- !<tag:unity3d.com,2011:\1> \2", file.read_text("utf-8"))
        saved = io.BytesIO()
        YAML().dump_all(list(YAML().load_all(text)), saved)
        return saved.getvalue()

    files = assets_of(project)
    for name, round_trip in (("unityparser", with_unityparser), ("ruamel.yaml", with_ruamel)):
        seconds = median_seconds(lambda round_trip=round_trip: [round_trip(file) for file in files], 1)
        print(f"{name}, load and save of {len(files)} files, {size_of(files):.1f} MB: {seconds:.1f} s")
    report_planning("migrate on the same", project)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("project", type=Path)
    parser.add_argument("--megabytes", type=int, nargs="*", default=[100])
    parser.add_argument("--scene-megabytes", type=int, nargs="*", default=[200])
    parser.add_argument("--libraries", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        report_first_check(arguments.project, scratch / "cache")
        report_upgrade(arguments.project, scratch / "cache")
        report_terrain(writable_copy(arguments.project, scratch / "terrain"))
        if arguments.libraries:
            report_libraries(arguments.project, scratch)
        for megabytes in arguments.megabytes:
            project = writable_copy(arguments.project, scratch / f"copies{megabytes}")
            add_copies(project, megabytes)
            report_planning("copies", project)
            if megabytes == arguments.megabytes[0]:
                distinct = writable_copy(project, scratch / "distinct")
                make_components_differ(distinct)
                report_planning("copies whose components all differ", distinct)
                report_hook(project, scratch / "cache")
                report_check(project, scratch / "cache")
        for megabytes in arguments.scene_megabytes:
            project = writable_copy(arguments.project, scratch / f"scene{megabytes}")
            add_large_scene(project, megabytes)
            report_planning("one large scene", project)


if __name__ == "__main__":
    main()

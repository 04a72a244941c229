"""Makes the README's picture of the HTML report: `python docs/make_report_picture.py`. It needs Chromium."""

import shutil
import subprocess
import tempfile
from pathlib import Path

DOCS = Path(__file__).resolve().parent


def main():
    with tempfile.TemporaryDirectory() as folder:
        project, page = Path(folder, "Rollers"), Path(folder, "report.html")
        shutil.copytree(DOCS.parent / "fixtures/projects/Rollers", project)
        subprocess.run(["migrate", project, "--quiet"], check=True)
        scout = project / "Assets/Scout.prefab"
        scout.write_bytes(scout.read_bytes().replace(b"m_RaysPerDirection: 1", b"m_RaysPerDirection: 2"))
        subprocess.run(["migrate", project.name, "--check", "--html", page.name], cwd=folder, check=False)
        flags = ["--headless", "--no-sandbox", "--hide-scrollbars", "--window-size=1100,1065"]
        flags += [f"--user-data-dir={folder}/profile", f"--screenshot={DOCS / 'report.png'}"]
        subprocess.run(["chromium", *flags, page.as_uri()], check=True)


if __name__ == "__main__":
    main()

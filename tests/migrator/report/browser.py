"""Uses a page in headless Chromium, as a reader would."""

import html
import json
import re
import shutil
import subprocess

import pytest

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
# The page sits in a frame, which can be narrower than a window and has a history that a script may walk.
_HOST = """<body><iframe style="width: %dpx; height: 800px; border: 0"></iframe><script type="module">
const frame = document.querySelector("iframe");
const after = (step) => new Promise((done) => { frame.onload = () => setTimeout(done, 100); step(); });
await after(() => { frame.src = "%s"; });
const read = async () => { let document = frame.contentDocument; %s };
document.body.textContent = JSON.stringify(await read());
</script></body>"""


def seen_in(page, script, width=1200):
    """Returns what the script returns. It has the page's `document`, its `frame`, and `after` to wait for a load."""
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed")
    host = page.with_name("host.html")
    host.write_text(_HOST % (width, page.name, script))
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--allow-file-access-from-files"]
    flags += ["--virtual-time-budget=10000", f"--user-data-dir={page.with_name('profile')}", "--dump-dom"]
    done = subprocess.run([CHROMIUM, *flags, host.as_uri()], capture_output=True, check=True, timeout=120)
    return json.loads(html.unescape(re.search(r"<body>(.*)</body>", done.stdout.decode(), re.DOTALL)[1]))

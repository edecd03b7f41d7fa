"""Starts headless Firefox, for the page tests."""

import contextlib
import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from e2e.support import wait_until

PROGRAM = shutil.which("firefox-esr") or shutil.which("firefox")
MISSING_MESSAGE = "Firefox is not on PATH: run scripts/install browser"
# Remote control already disables updates and telemetry. With no proxy and no DNS lookups, any
# remaining background request fails.
PREFERENCES = {
    "network.proxy.type": 0,
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "browser.download.alwaysOpenPanel": False,
    "browser.download.viewableInternally.enabledTypes": "",  # A saved SVG would open in a tab.
    "dom.ipc.processPrelaunch.enabled": False,
}


@contextlib.contextmanager
def launch(directory: Path, preferences: dict[str, object]) -> Iterator[int]:
    """Keeps its profile and log in `directory`, and yields its WebDriver BiDi port."""
    assert PROGRAM, MISSING_MESSAGE
    pairs = (json.dumps(pair)[1:-1] for pair in (PREFERENCES | preferences).items())
    (directory / "user.js").write_text("".join(f"user_pref({pair});\n" for pair in pairs))
    command = [PROGRAM, "--headless", "--no-remote", f"--profile={directory}"]
    command += ["--remote-debugging-port=0", "about:blank"]
    env, path = os.environ | {"HOME": str(directory)}, directory / "firefox.log"
    with (
        path.open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log, env=env) as process,
    ):

        def find_port() -> re.Match[str] | None:
            assert process.poll() is None, f"Firefox did not start:\n{path.read_text()}"
            return re.search(r"listening on ws://127\.0\.0\.1:(\d+)\n", path.read_text())

        try:
            yield int(wait_until(find_port, "Firefox")[1])
        finally:
            process.terminate()

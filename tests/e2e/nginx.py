"""Runs nginx on a loopback port, with its files in a test's directory."""

import os
import re
import shutil
import socket
import subprocess

import pytest

from e2e.support import ROOT, wait_until
from e2e.test_access import create_certificate

PROGRAM = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
DOCUMENTED_BLOCK = re.search(
    r"^```nginx\n(.*?)^```", (ROOT / "docs/proxies.md").read_text(), re.MULTILINE | re.DOTALL
)[1]
TEMPORARY_PATHS = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"


class Nginx:
    """Reserves an address first, because a server needs its public URL before nginx can start."""

    def __init__(self, hannan):
        if not PROGRAM:
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs nginx")
        self._hannan = hannan
        self._directory = hannan.directory / "nginx"
        self._directory.mkdir()
        self.certificate, self._key = create_certificate(self._directory, "nginx")
        # With SO_REUSEADDR, nginx can bind a port on which this socket does not listen.
        reservation = hannan.enter_context(socket.socket())
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reservation.bind(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{reservation.getsockname()[1]}"
        self.url = f"https://{self.address}/hannan"

    def start(self, server, block=DOCUMENTED_BLOCK, http_directives="", prefix=()):
        """Starts nginx with a `server` block in which only addresses and paths are replaced."""
        metrics = wait_until(lambda: re.search(r"//(\S+)/metrics", server.stdout), "the links")
        replacements = {
            "listen 443": f"listen {self.address}",
            "127.0.0.1:50051": server.address,
            "127.0.0.1:8080": metrics[1],
            "/etc/ssl/hannan/cert.pem": str(self.certificate),
            "/etc/ssl/hannan/key.pem": str(self._key),
        }
        pattern = "|".join(map(re.escape, replacements))
        block = re.sub(pattern, lambda match: replacements[match[0]], block)
        paths = "".join(f"{name}_temp_path {name};" for name in TEMPORARY_PATHS)
        # Without a master process, nginx runs as the test's user, and so as the server's.
        (self._directory / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}\n"
            f"http {{ access_log off; {paths}\n{http_directives}\n{block}}}\n"
        )
        command = [*prefix, PROGRAM, "-p", self._directory, "-c", "nginx.conf", "-e", "stderr"]
        process = self._hannan.enter_context(subprocess.Popen(command))
        self._hannan.callback(process.kill)

        def is_listening():
            assert process.poll() is None, "nginx exited"
            return (self._directory / "nginx.pid").exists()

        wait_until(is_listening, "nginx to listen")

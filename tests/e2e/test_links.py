"""What a server prints must work from another machine. Each machine is a network namespace."""

import contextlib
import os
import re
import shutil
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from e2e.support import TIMEOUT_SECONDS, Results, wait_until
from e2e.tournaments import (
    SHORT_SPEC,
    make_baselines,
    start_tournament,
    wait_for_entrant_tokens,
    write_roster,
)

ADDRESS, NAME = "10.77.0.1", "games.example.org"
FETCH_SCRIPT = """
import ssl, sys, urllib.request as web
url, token, *authority = sys.argv[1:]
tls = web.HTTPSHandler(context=ssl.create_default_context(cafile=(authority or [None])[0]))
request = web.Request(url, headers={"Authorization": "Bearer " + token})
print(web.build_opener(web.ProxyHandler({}), tls).open(request, timeout=30).read().decode())
"""


def run_ip(arguments):
    subprocess.run(["ip", *arguments.split()], check=True, capture_output=True)


@pytest.fixture
def namespace_prefixes(tmp_path):
    """The command prefixes for the teacher's network namespace and for a student's."""
    teacher, student = names = [f"hannan-{os.getpid()}-{role}" for role in ("teacher", "student")]
    with contextlib.ExitStack() as cleanup:
        try:
            for name in names:
                run_ip(f"netns add {name}")
                cleanup.callback(run_ip, f"netns delete {name}")
            run_ip(f"-n {teacher} link add containers type veth peer name unused")
        except FileNotFoundError, subprocess.CalledProcessError:
            pytest.skip("needs iproute2, and the right to make network namespaces")
        run_ip(f"-n {teacher} link add lan type veth peer name lan netns {student}")
        for name, link, address in [
            (teacher, "containers", "172.17.0.1"),  # First, but unreachable for the student.
            (teacher, "lan", ADDRESS),
            (student, "lan", "10.77.0.2"),
        ]:
            run_ip(f"-n {name} address add {address}/24 dev {link}")
            run_ip(f"-n {name} link set {link} up")
            run_ip(f"-n {name} link set lo up")
        run_ip(f"-n {teacher} route add default via 10.77.0.2")
        hosts = tmp_path / "hosts"
        hosts.write_text(f"127.0.0.1 localhost\n{ADDRESS} {NAME}\n")
        # `ip netns exec` gives the command mounts of its own.
        with_hosts = ["sh", "-c", 'mount --bind "$0" /etc/hosts && exec "$@"', str(hosts)]
        exec_prefix = [shutil.which("ip"), "netns", "exec"]
        yield [*exec_prefix, teacher], [*exec_prefix, student, *with_hosts]


@pytest.mark.parametrize(
    ("alt_names", "http_flags", "host"),
    [
        (None, ["--http", "0.0.0.0:8080"], ADDRESS),
        (None, [], ADDRESS),
        (f"DNS:localhost,DNS:{NAME}", ["--http", "0.0.0.0:8080"], NAME),
        (f"DNS:{NAME}", ["--http", f"{ADDRESS}:8080"], NAME),
        (f"IP:{ADDRESS}", [], ADDRESS),
    ],
)
def test_the_links_and_commands_work_from_another_machine(
    namespace_prefixes, hannan, alt_names, http_flags, host
):
    teacher, student = namespace_prefixes
    tls_flags, ca_files = ["--plaintext"], []
    if alt_names:
        cert, key = hannan.directory / "cert.pem", hannan.directory / "key.pem"
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=c"
        files = ["-addext", f"subjectAltName={alt_names}", "-out", cert, "-keyout", key]
        subprocess.run([*request.split(), *files], check=True, capture_output=True)
        tls_flags, ca_files = ["--tls-cert", cert, "--tls-key", key], [str(cert)]
    write_roster(hannan, {"Team 1": ""})
    rules = {
        "roster": "roster.csv",
        "baselines": make_baselines({"House": 6}),
        "games": [SHORT_SPEC],
    }
    server = start_tournament(
        hannan, rules, *http_flags, *tls_flags, listen="0.0.0.0:50051", prefix=teacher
    )
    wait_for_entrant_tokens(server)

    assert urlsplit(re.search(r"HANNAN_URL=(\S+)", server.stdout)[1]).hostname == host
    links = [urlsplit(link) for link in re.findall(r"(?<!HANNAN_URL=)http\S+", server.stdout)]
    assert [link.hostname for link in links] == [host] * 3
    for link in links:
        path, text = ("/api/leaderboard", "Team 1") if link.fragment else (link.path, "hannan_")
        url, token = f"{link.scheme}://{link.netloc}{path}", link.fragment.removeprefix("token=")
        fetch = [*student, sys.executable, "-c", FETCH_SCRIPT, url, token, *ca_files]
        assert text in subprocess.check_output(fetch, text=True)

    (row,) = Results(server.token_directory).read_rows("entrants.csv")
    env = dict(re.findall(r"(\w+)=(\S+)", row["command"]))
    assert env["HANNAN_SERVER"] == f"{host}:50051"
    env |= dict(zip(["HANNAN_TLS_CA"], ca_files, strict=False))
    hannan.start("agent", env=env, prefix=student).expect_success()
    server.expect_success()


def test_the_http_backlog_holds_a_hundred_connections(hannan):
    server = hannan.serve_many()
    link = urlsplit(wait_until(lambda: re.search(r"http\S+/metrics", server.stdout), "a link")[0])
    server.popen.suspend()  # So that every connection has to wait in the backlog.
    with contextlib.ExitStack() as stack:
        address = (link.hostname, link.port)
        clients = [stack.enter_context(socket.create_connection(address, 5)) for _ in range(100)]
        for client in clients:
            client.settimeout(TIMEOUT_SECONDS)
            client.sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
        server.popen.resume()
        assert {client.recv(12, socket.MSG_WAITALL) for client in clients} == {b"HTTP/1.1 200"}


def test_links_name_the_public_host_where_one_is_set(hannan):
    public = {"HANNAN_PUBLIC_HOST": "localhost"}
    server = hannan.serve_many("--plaintext", "--http", "0.0.0.0:0", env=public)
    wait_until(lambda: "Teacher's page" in server.stdout, "the links")
    hosts = {urlsplit(link).hostname for link in re.findall(r"http://\S+", server.stdout)}
    assert hosts == {"localhost"}

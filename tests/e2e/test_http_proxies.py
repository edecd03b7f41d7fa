"""Both SDKs behind an HTTP proxy. The proxy and every server are on loopback."""

import base64
import os
import subprocess
import sys
from contextlib import closing

import pytest

from e2e.proxy import Proxy, shut_down_socket
from e2e.specs import make_spec
from e2e.support import BINARY, ROOT, TIMEOUT_SECONDS
from e2e.test_access import create_certificate
from e2e.test_links import ADDRESS, namespace_prefixes  # noqa: F401
from e2e.tournaments import SHORT_SPEC, make_baselines, start_tournament, write_roster

HOSTNAME = "games.example.test"
SPEC = make_spec(players=[{}, {"hosted": True}], rounds=5)
PYTHON_AGENT = f"""
import sys
sys.path.append({str(ROOT / "examples/python")!r})
import hannan, hedge
hannan.play(hedge.Hedge(), retry_seconds=float(sys.argv[1]))
"""
COMMANDS = {"cpp": [BINARY, "agent", "--wait"], "python": [sys.executable, "-c", PYTHON_AGENT]}


class ConnectProxy(Proxy):
    """Records each request, and tunnels it to `target`. Without a target it answers 403."""

    def __init__(self, target=None):
        self.requests = []
        super().__init__(target)

    def _forward(self, client_socket, target):
        request = b""
        while not request.endswith(b"\r\n\r\n") and (byte := client_socket.recv(1)):
            request += byte
        self.requests.append(request.decode())
        client_socket.sendall(b"HTTP/1.0 200 OK\r\n\r\n" if target else b"HTTP/1.0 403 No\r\n\r\n")
        if target:
            super()._forward(client_socket, target)
        else:
            shut_down_socket(client_socket)
            client_socket.close()


@pytest.fixture
def proxy():
    with closing(ConnectProxy()) as instance:
        yield instance


@pytest.fixture(params=COMMANDS)
def run_agent(request, tmp_path):
    """Runs an agent for which HOSTNAME resolves to loopback, without a DNS query."""
    hosts = tmp_path / "hosts"
    hosts.write_text(f"127.0.0.1 localhost {HOSTNAME}\n")
    prefix = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", hosts, "/etc/hosts"]
    inherited = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}

    def run(server, variables, wait_seconds=20):
        return subprocess.run(
            [*prefix, "--die-with-parent", *COMMANDS[request.param], str(wait_seconds)],
            env=inherited | {"HANNAN_SERVER": server, "GRPC_DNS_RESOLVER": "native"} | variables,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )

    return run


def format_variables(variables, proxy):
    return {name: value.format(proxy.address) for name, value in variables.items()}


def get_port(server):
    return server.address.rpartition(":")[2]


@pytest.mark.parametrize(
    "variables",
    [
        {"http_proxy": "http://{}"},
        {"HTTPS_PROXY": "{}", "NO_PROXY": "localhost,other.example.test"},
        {"https_proxy": "http://{}/", "HTTPS_PROXY": "socks5://{}", "http_proxy": "socks5://{}"},
    ],
)
def test_an_agent_connects_through_the_proxy(hannan, proxy, run_agent, variables):
    server = hannan.serve(SPEC)
    proxy.target = server.address
    address = f"{HOSTNAME}:{get_port(server)}"
    agent = run_agent(address, format_variables(variables, proxy))
    assert agent.returncode == 0, agent.stderr
    assert {request.split(" HTTP/")[0] for request in proxy.requests} == {f"CONNECT {address}"}
    server.expect_success()


def test_tls_passes_through_a_proxy_that_needs_a_password(hannan, proxy, run_agent):
    certificate, key = create_certificate(hannan.directory, "server", HOSTNAME)
    server = hannan.serve(SPEC, "--tls-cert", certificate, "--tls-key", key)
    proxy.target = server.address
    variables = {
        "https_proxy": f"http://user:secret@{proxy.address}",
        "HANNAN_TLS_CA": str(certificate),
    }
    agent = run_agent(f"{HOSTNAME}:{get_port(server)}", variables)
    assert agent.returncode == 0, agent.stderr
    assert f"Basic {base64.b64encode(b'user:secret').decode()}" in proxy.requests[0]
    server.expect_success()


@pytest.mark.parametrize(
    ("host", "variables"),
    [
        ("127.0.0.1", {}),
        ("dns:///localhost", {}),
        (HOSTNAME, {"NO_PROXY": "other.test, .Example.test"}),
        (HOSTNAME, {"no_proxy": "*"}),
        (HOSTNAME, {"https_proxy": "socks5://{}"}),
    ],
)
def test_an_agent_connects_directly(hannan, proxy, run_agent, host, variables):
    server = hannan.serve(SPEC)
    variables = format_variables({"https_proxy": "http://{}"} | variables, proxy)
    agent = run_agent(f"{host}:{get_port(server)}", variables)
    assert (agent.returncode, proxy.requests) == (0, []), agent.stderr
    server.expect_success()


def test_a_refusal_names_the_proxy_without_its_password(proxy, run_agent):
    variables = {"https_proxy": f"http://user:secret@{proxy.address}"}
    agent = run_agent(f"{HOSTNAME}:443", variables, wait_seconds=0)
    assert agent.returncode == 1
    assert f"{HOSTNAME}:443 through the proxy {proxy.address}" in agent.stderr
    assert "secret" not in agent.stderr


def test_started_agents_reach_a_unix_socket_directly(hannan, proxy):
    """With TLS, a tournament gives its commands an abstract socket, which gRPC itself proxies."""
    certificate, key = create_certificate(hannan.directory, "server")
    python_command = f"{sys.executable} {ROOT / 'examples/python/hedge.py'}"
    write_roster(hannan, {"cpp": f"{BINARY} agent", "python": python_command})
    flags = "--unconfined", "--tls-cert", certificate, "--tls-key", key
    rules = {"roster": "roster.csv", "games": [SHORT_SPEC]}
    server = start_tournament(hannan, rules, *flags, env={"https_proxy": f"http://{proxy.address}"})
    assert server.expect_success().results.read_rows("failures.csv") == []
    assert proxy.requests == []


def test_started_agents_reach_the_machines_own_address_directly(namespace_prefixes, hannan):  # noqa: F811
    write_roster(hannan, {"cpp": f"{BINARY} agent --wait 1"})
    rules = {"roster": "roster.csv", "baselines": make_baselines({"B": 0}), "games": [SHORT_SPEC]}
    start_tournament(
        hannan,
        rules,
        "--unconfined",
        "--plaintext",
        listen=f"{ADDRESS}:0",
        prefix=namespace_prefixes[0],
        env={"https_proxy": "http://127.0.0.1:3128"},  # Nothing listens there in the namespace.
    ).expect_success()

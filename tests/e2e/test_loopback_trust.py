"""Which loopback connections may take a seat without a token."""

import os
import socket
import sys

import pytest

from e2e.nginx import Nginx
from e2e.specs import make_spec
from e2e.support import wait_until
from e2e.test_access import run_agent_as_another_user
from e2e.test_links import ADDRESS, namespace_prefixes  # noqa: F401

SPEC = make_spec(players=[{}, {"hosted": True}], rounds=5)
BARE_BLOCK = "server { listen 443 http2; location / { grpc_pass 127.0.0.1:50051; } }"
# Runs a command in which socket(_, _, NETLINK_SOCK_DIAG) fails, as it does on gVisor and WSL1.
WITHOUT_SOCK_DIAG = """
import ctypes, errno, os, platform, struct, sys
LOAD, JUMP_IF_EQUAL, RETURN = 0x20, 0x15, 0x06
SYSCALL_OFFSET, PROTOCOL_OFFSET, NETLINK_SOCK_DIAG = 0, 32, 4
RETURN_ERRNO, ALLOW = 0x50000, 0x7FFF0000
PR_SET_NO_NEW_PRIVS, PR_SET_SECCOMP, FILTER_MODE = 38, 22, 2
instructions = [
    (LOAD, 0, 0, SYSCALL_OFFSET),
    (JUMP_IF_EQUAL, 0, 3, {"x86_64": 41, "aarch64": 198}[platform.machine()]),
    (LOAD, 0, 0, PROTOCOL_OFFSET),
    (JUMP_IF_EQUAL, 0, 1, NETLINK_SOCK_DIAG),
    (RETURN, 0, 0, RETURN_ERRNO | errno.EPROTONOSUPPORT),
    (RETURN, 0, 0, ALLOW),
]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *i) for i in instructions))
program = struct.pack("HP", len(instructions), ctypes.addressof(code))
prctl = ctypes.CDLL(None).prctl
assert prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == prctl(PR_SET_SECCOMP, FILTER_MODE, program) == 0
os.execv(sys.argv[1], sys.argv[1:])
"""


def read_seat_token(server):
    return {"HANNAN_TOKEN": (server.token_directory / "seat-0").read_text().strip()}


def test_with_a_public_url_even_a_direct_connection_needs_a_token(hannan):
    server = hannan.serve(SPEC, "--public-url", "https://games.example.org")
    hannan.start_agent(server).expect_failure("token")
    hannan.start_agent(server, env=read_seat_token(server)).expect_success()


def test_a_call_with_a_forwarding_header_needs_a_token(hannan):
    server, nginx = hannan.serve(SPEC), Nginx(hannan)
    nginx.start(server)
    flags = "--tls-ca", nginx.certificate
    hannan.start_agent(nginx, *flags).expect_failure("through a proxy", "HANNAN_TOKEN")
    hannan.start_agent(nginx, *flags, env=read_seat_token(server)).expect_success()


@pytest.mark.skipif(os.geteuid() != 0, reason="needs a second user")
@pytest.mark.parametrize("has_token", [False, True])
def test_a_proxy_without_headers_does_not_lend_its_user_to_another(hannan, has_token):
    server, nginx = hannan.serve(SPEC), Nginx(hannan)
    nginx.start(server, BARE_BLOCK)
    agent = run_agent_as_another_user(nginx.address, read_seat_token(server) if has_token else {})
    assert agent.returncode == (0 if has_token else 1)
    assert ("may be a proxy" in agent.stderr) != has_token


def test_a_proxy_for_another_machine_needs_a_token_and_a_local_agent_does_not(
    namespace_prefixes,  # noqa: F811
    hannan,
):
    teacher, student = namespace_prefixes
    server, nginx = hannan.serve(make_spec(rounds=5), prefix=teacher), Nginx(hannan)
    nginx.address = f"{ADDRESS}:443"
    nginx.start(server, BARE_BLOCK, prefix=teacher)
    hannan.start_agent(nginx, prefix=student).expect_failure("may be a proxy")
    hannan.start_agent(nginx, prefix=student, env=read_seat_token(server))
    wait_until(lambda: server.read_events("joined"), "the remote agent")
    hannan.start_agent(server, prefix=teacher).expect_success()


def test_a_local_agent_that_accepts_its_own_users_connections_needs_no_token(hannan, connect):
    """A notebook's kernel is such a process."""
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0],
    ):
        assert connect(hannan.serve(SPEC).address).join().player == 0


def test_a_kernel_that_cannot_identify_the_peer_is_named_as_the_reason(hannan):
    server = hannan.serve(SPEC, prefix=[sys.executable, "-c", WITHOUT_SOCK_DIAG])
    refused = hannan.start_agent(server).expect_failure("kernel cannot identify", "HANNAN_TOKEN")
    assert "another user" not in refused.stderr
    hannan.start_agent(server, env=read_seat_token(server)).expect_success()

"""Joining a server, and joining it again."""

import re
import socket
import subprocess
import time
from contextlib import closing

import pytest

import hannan as sdk
from e2e.proxy import Proxy, shut_down_socket
from e2e.support import ROOT
from hannan._protocol.stream import _OPTIONS
from python.agents import NOISY_SPEC, Hedge, ScriptedAgent

SERVED_SPEC = NOISY_SPEC | {"players": [{}, {"hosted": True}]}


class FaultInjectingAgent(Hedge):
    """Calls `faults[round]` once, after choosing that round's action and before it is sent."""

    def __init__(self, faults):
        self.faults, self.acted = faults, []

    def act(self, round):
        action = super().act(round)
        self.acted.append(round)
        self.faults.pop(round, lambda: None)()
        return action


@pytest.fixture
def expected_final():
    results = sdk.run(NOISY_SPEC, [Hedge()])
    return (results.path / "final.csv").read_bytes()


def test_a_killed_server_changes_no_result(hannan, expected_final):
    servers = [hannan.serve(SERVED_SPEC)]
    address, out = servers[0].address, servers[0].results.path

    def restart_server():
        servers[-1].kill()
        servers.append(hannan.start_match("serve", SERVED_SPEC, "--listen", address, out=out))

    sdk.play(FaultInjectingAgent({7: restart_server, 23: restart_server}), address)
    assert len(servers) == 3
    assert servers[-1].expect_success().results.read_bytes() == expected_final


class BlackholeProxy(Proxy):
    def drop_traffic(self):
        """Closes the server's side of each connection, and leaves the agent's side half-open."""
        for client_socket, server_socket in list(self._socket_pairs):
            self._muted.add(client_socket)
            shut_down_socket(server_socket)


def test_a_dead_connection_is_detected_and_changes_no_result(hannan, expected_final, monkeypatch):
    # Divide the agent's timeouts by 50. A timeout left at gRPC's default is not scaled.
    scaled_options = tuple((k, v // 50 if k.endswith(b"_ms") else v) for k, v in _OPTIONS)
    monkeypatch.setattr("hannan._protocol.stream._OPTIONS", scaled_options)
    server = hannan.serve(SERVED_SPEC | {"deadlines": {"grace_seconds": 15}})
    with closing(BlackholeProxy(server.address)) as proxy:
        sdk.play(FaultInjectingAgent({7: proxy.drop_traffic}), proxy.address, retry_seconds=5)
    assert server.expect_success().results.read_bytes() == expected_final


@pytest.mark.parametrize("file", ["common/transport.h", "client/python/hannan/_protocol/stream.py"])
def test_pings_are_rare_enough_for_the_server_and_fail_in_half_its_grace(file):
    options = re.findall(r'"grpc\.(\S+)_ms", ([\d_\']+)', (ROOT / file).read_text())
    seconds = {name: int(value.replace("'", "")) / 1000 for name, value in options}
    assert seconds["keepalive_time"] > 5
    for timeout in "keepalive_timeout", "http2.ping_timeout":
        assert seconds["keepalive_time"] + seconds[timeout] <= 60 / 2


def test_a_new_agent_catches_up_and_continues_exactly(hannan, expected_final):
    def raise_interrupt():
        raise KeyboardInterrupt

    server = hannan.serve(SERVED_SPEC)
    with pytest.raises(KeyboardInterrupt):
        sdk.play(FaultInjectingAgent({20: raise_interrupt}), server.address)
    sdk.play(Hedge(), server.address)
    assert server.expect_success().results.read_bytes() == expected_final


def test_run_resumes_after_an_exception(expected_final):
    with pytest.raises(ZeroDivisionError):
        sdk.run(NOISY_SPEC, [FaultInjectingAgent({20: lambda: 1 / 0})], out="out")
    results = sdk.run(NOISY_SPEC, [Hedge()], out="out")
    assert (results.path / "final.csv").read_bytes() == expected_final


def test_feedback_names_the_action_that_the_server_substituted(hannan):
    def act_late_in_round_2(round):
        time.sleep(0.45 if round == 2 else 0)
        return [round % 3] * 3

    deadlines = {"on_fault": "repeat", "round_seconds": 0.3}
    server = hannan.serve(SERVED_SPEC | {"rounds": 2, "deadlines": deadlines})
    sdk.play(agent := ScriptedAgent(act_late_in_round_2), server.address)
    assert [feedback.action.tolist() for feedback in agent.feedbacks] == [[1, 1, 1], [1, 1, 1]]


def test_a_refusal_and_an_absent_server_are_explained(hannan, monkeypatch):
    # A call that reached no server never counts as healthy, however long it takes to fail.
    monkeypatch.setattr("hannan._protocol.client._HEALTHY_SECONDS", 0)
    with pytest.raises(sdk.HannanError, match=r"refused by the server .*NOT_FOUND"):
        sdk.play(Hedge(), hannan.serve(SERVED_SPEC).address, seat=9)
    with socket.socket() as non_listening_socket:
        non_listening_socket.bind(("127.0.0.1", 0))
        with pytest.raises(sdk.HannanError, match=r"no server answers at 127\.0\.0\.1"):
            sdk.play(
                Hedge(), f"127.0.0.1:{non_listening_socket.getsockname()[1]}", retry_seconds=0.1
            )


def test_tls_needs_the_servers_certificate(hannan):
    request = "req -x509 -newkey rsa:2048 -noenc -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *request.split(), "-keyout", "key", "-out", "cert"], check=True)
    server = hannan.serve(SERVED_SPEC, "--tls-cert", "cert", "--tls-key", "key")
    with pytest.raises(sdk.HannanError, match=r"(?i)handshake"):
        sdk.play(Hedge(), server.address, tls_ca="system", retry_seconds=0)
    sdk.play(Hedge(), server.address, tls_ca="cert")
    server.expect_success()


def test_an_action_is_resent_and_lost_rounds_are_discarded(protocol_server, monkeypatch, tmp_path):
    """A scripted server drops two connections, and the second time has lost round 1."""
    seat = {"match": "m", "actions": {"finite": {"count": 9}}, "rounds": 2, "replicas": 1}
    seat |= {"feedback": "FEEDBACK_KIND_BANDIT", "key": 77, "next_round": 1}
    first, second = ({"feedback": {"round": t, "values": [t]}} for t in (1, 2))
    address, received = protocol_server(
        [{"seat": seat}, "read", first, "read"],
        [{"seat": seat | {"next_round": 2, "catching_up": True}}, {"resume": {"round": 2}}, "read"],
        [{"seat": seat}, "read", {}, first, "read", second, {"end": {"outcome": 1}}],
    )
    (tmp_path / "token").write_text("secret\n")
    monkeypatch.setenv("HANNAN_TOKEN_FILE", "token")
    monkeypatch.setenv("HANNAN_SERVER", address)
    counter = iter(range(9))
    sdk.play(agent := ScriptedAgent(lambda round: [next(counter)]))

    joins = [message.join for message in received if message.HasField("join")]
    assert [(j.token, j.match, j.key, j.observed) for j in joins] == [
        ("secret", "", 0, 0),
        ("secret", "m", 77, 1),
        ("secret", "m", 77, 1),
    ]
    actions = [(m.action.round, *m.action.indices) for m in received if m.HasField("action")]
    assert actions == [(1, 0), (2, 1), (2, 1), (1, 2), (2, 3)]
    assert [(f.round, *f.action) for f in agent.feedbacks] == [(1, 2), (2, 3)]


def test_whitespace_around_a_token_is_stripped(protocol_server, monkeypatch):
    address, received = protocol_server([{"end": {"outcome": 1}}])
    monkeypatch.setenv("HANNAN_TOKEN", " secret ")
    sdk.play(ScriptedAgent([0]), address)
    assert received[0].join.token == "secret"

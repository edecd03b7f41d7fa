"""Tokens and TLS. A server may bind every address, but tests connect to it only on loopback."""

import json
import os
import signal
import ssl
import subprocess

import grpc
import pytest

from e2e.specs import make_spec
from e2e.support import BINARY, LONG_MATCH_ROUNDS, TIMEOUT_SECONDS, expect_rpc_error

Code = grpc.StatusCode
WILDCARD_ADDRESS = "0.0.0.0:0"


def create_certificate(directory, name, hostname="localhost"):
    files = directory / f"{name}.pem", directory / f"{name}.key"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    names = ["-subj", f"/CN={name}", "-addext", f"subjectAltName=IP:127.0.0.1,DNS:{hostname}"]
    output = ["-out", files[0], "-keyout", files[1]]
    subprocess.run([*command.split(), *names, *output], check=True, capture_output=True)
    return files


def run_agent_as_another_user(address, environment):
    with BINARY.open("rb") as program:  # The other user may lack access to its directory.
        return subprocess.run(
            [f"/proc/self/fd/{program.fileno()}", "agent", "--server", address],
            env=environment,
            user=65534,
            cwd="/",
            pass_fds=[program.fileno()],
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )


def assert_tokens_not_leaked(tokens, processes, results):
    """Stops the first process, and looks for the tokens wherever others could read them."""
    texts = [" ".join(p.cmdline()) for p in [processes[0].popen, *processes[0].list_descendants()]]
    texts += [" ".join(process.popen.cmdline()) for process in processes[1:]]
    processes[0].send_signal(signal.SIGTERM)
    processes[0].expect_failure(status=143)
    texts += [process.stdout + process.stderr for process in processes]
    texts += [content.decode("latin-1") for content, _ in results.take_snapshot().values()]
    for token in tokens:
        secret = token.split(".")[-1]
        assert len(secret) >= 32
        assert not any(secret in text for text in texts)


def test_off_loopback_plaintext_must_be_asked_for(hannan):
    hannan.serve(make_spec(), listen=WILDCARD_ADDRESS).expect_failure("--tls-cert", "--plaintext")
    hannan.serve(make_spec(), "--http", WILDCARD_ADDRESS).expect_failure(
        "--tls-cert", "--plaintext"
    )


def test_off_loopback_each_seat_needs_its_own_token_which_stays_secret(hannan, connect):
    server = hannan.serve(
        make_spec(rounds=LONG_MATCH_ROUNDS), "--plaintext", listen=WILDCARD_ADDRESS
    )
    address = server.address
    files = [server.token_directory / name for name in ("seat-0", "seat-1", "operator")]
    assert [file.stat().st_mode & 0o777 for file in files] == [0o600] * 3
    tokens = [file.read_text().strip() for file in files]
    joins = [{}, {"match": "other"}, {"token": tokens[2]}, {"token": tokens[1], "seat": 0}]
    errors = [expect_rpc_error(connect(address).join, **join) for join in joins]
    # The errors are identical, so that an unauthorized client cannot learn which matches exist.
    assert {(e.code(), e.details()) for e in errors} == {
        (Code.PERMISSION_DENIED, errors[0].details())
    }
    assert server.fetch_metrics()["hannan_joins_refused_total"] == len(joins)
    agents = [
        hannan.start_agent(server, "--token-file", files[0]),
        hannan.start_agent(server, env={"HANNAN_TOKEN": tokens[1]}),
    ]
    server.results.wait_for_round(20)
    assert_tokens_not_leaked(tokens, [server, *agents], server.results)


def test_the_tokens_of_run_stay_secret(hannan):
    match = hannan.start_match("run", make_spec(rounds=LONG_MATCH_ROUNDS))
    match.results.wait_for_round(20)
    tokens = {agent.environ()["HANNAN_TOKEN"] for agent in match.list_descendants()}
    assert len(tokens) == 2
    assert_tokens_not_leaked(tokens, [match], match.results)


def test_two_servers_give_the_same_match_different_tokens(hannan, connect_operator):
    replies = [connect_operator(hannan.serve_many()).create(make_spec(), "same") for _ in range(2)]
    assert len({token for reply in replies for token in reply.seat_tokens.values()}) == 4


def test_every_operator_call_needs_the_operator_token_even_on_loopback(hannan, connect_operator):
    server = hannan.serve_many()
    operator, unauthorized = connect_operator(server), connect_operator(server)
    seat_token = operator.create(make_spec(), "game").seat_tokens[0]
    for unauthorized.token in "", seat_token, operator.token[:-1]:
        for method in "Create", "List", "Watch", "Cancel", "Download":
            fields = {} if method == "List" else {"name": "game"}
            assert (
                expect_rpc_error(unauthorized.call, method, **fields).code() == Code.UNAUTHENTICATED
            )
    assert operator.get_status("game").state == "waiting"


def test_an_operator_token_that_others_can_read_is_refused(hannan):
    server = hannan.serve_many()
    assert server.address
    server.kill()
    (server.token_directory / "operator").chmod(0o640)
    hannan.serve_many(out=server.results.path).expect_failure("others can read", "600")


def test_tls_serves_agents_the_operator_and_metrics(hannan, connect):
    (cert, key), (other, _) = (
        create_certificate(hannan.directory, name) for name in ("server", "other")
    )
    server = hannan.serve_many("--tls-cert", cert, "--tls-key", key, listen=WILDCARD_ADDRESS)
    path = hannan.write_file("match.yaml", json.dumps(make_spec()))
    created = hannan.start_operator_command(
        server, "create", path, "--json", "--tls-ca", cert
    ).expect_success()
    tokens = [{"HANNAN_TOKEN": t} for t in json.loads(created.stdout)["seat_tokens"].values()]

    assert expect_rpc_error(connect(server.address).join).code() == Code.UNAVAILABLE
    hannan.start_agent(server, "--tls-ca", other, "--wait", 0, env=tokens[0]).expect_failure(
        "certificate"
    )
    for token in tokens:
        hannan.start_agent(server, "--tls-ca", cert, env=token)
    hannan.start_operator_command(server, "watch", "match-1", "--tls-ca", cert).expect_success()
    final = (server.results.path / "match-1/final.csv").read_bytes()
    assert final == hannan.play_match("simulate", make_spec()).read_bytes()
    assert (
        server.fetch_metrics(ssl.create_default_context(cafile=cert))["hannan_rounds_total"] == 100
    )


def test_a_key_that_is_missing_or_not_the_certificates_is_refused(hannan):
    (cert, _), (_, key) = (
        create_certificate(hannan.directory, name) for name in ("server", "other")
    )
    hannan.serve(make_spec(), "--tls-cert", cert).expect_failure("--tls-key")
    hannan.serve(make_spec(), "--tls-cert", cert, "--tls-key", key).expect_failure(
        "TLS key and certificate"
    )


def test_a_spec_sent_over_rpc_names_no_server_file_and_starts_no_command(hannan, connect_operator):
    server = hannan.serve_many()
    operator = connect_operator(server)
    game = hannan.write_file("private.csv", "4242,1\n1,4242\n")
    touch = {"command": ["touch", str(hannan.directory / "started")]}
    mechanism = {"mechanism": touch | {"players": [{"actions": {"finite": {"count": 2}}}] * 2}}
    for match, phrase in [
        (make_spec({"file": str(game)}), "private.csv"),
        (make_spec({"file": game.name}), "private.csv"),
        (make_spec({"file": f"../{game.name}"}), "private.csv"),
        (make_spec(players=[{}, touch]), "command"),
        (make_spec(mechanism), "command"),
    ]:
        error = expect_rpc_error(operator.create, match)
        assert error.code() == Code.INVALID_ARGUMENT
        assert phrase in error.details()
        assert "4242" not in error.details()
    assert not (hannan.directory / "started").exists()
    assert list(server.results.path.iterdir()) == []


@pytest.mark.parametrize("name", ["../../../outside.csv", "{directory}/outside.csv"])
def test_a_file_sent_with_a_spec_stays_in_the_matchs_directory(hannan, connect_operator, name):
    server = hannan.serve_many()
    name = name.format(directory=hannan.directory)
    text = json.dumps(make_spec({"file": name}))
    connect_operator(server).call("Create", name="m", spec_yaml=text, files={name: b"1,0\n0,1\n"})
    (copy,) = hannan.directory.rglob("*outside.csv")
    assert copy.parent == server.results.path / "m/game"


@pytest.mark.skipif(os.geteuid() != 0, reason="needs a second user")
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_an_open_seat_admits_only_the_servers_own_user(hannan, host):
    server = hannan.serve(make_spec(), listen=f"{host}:0")
    address = server.address
    refused = run_agent_as_another_user(address, {})
    assert refused.returncode == 1
    assert "ask them for a seat's token" in refused.stderr
    hannan.start_agent(server, "--seat", 0)
    token = (server.token_directory / "seat-1").read_text().strip()
    assert run_agent_as_another_user(address, {"HANNAN_TOKEN": token}).returncode == 0
    server.expect_success()

"""A server behind nginx, with the configuration of docs/proxies.md."""

import json
import re
import ssl
import subprocess
import sys
import time
import urllib.error
import urllib.request

import pytest

from e2e.nginx import DOCUMENTED_BLOCK, Nginx
from e2e.specs import make_spec
from e2e.support import ROOT, TIMEOUT_SECONDS, Results, wait_until
from e2e.test_human_seats import DEMO_SPEC, press_button, wait_for_link, wait_for_teacher_link
from e2e.tournaments import SHORT_SPEC, start_tournament, wait_for_entrant_tokens, write_roster

# Each agent sends 4 bytes for each of 4,000 replicas in 80 rounds, which is 1.28 MB.
LARGE_SPEC = make_spec(replicas=4000, rounds=80, report=False)
# These stand for nginx's defaults of 60 s, which the documented block must override.
SHORT_TIMEOUTS = "".join(
    f"{name}_timeout 300ms;"
    for name in ("client_body", "send", "grpc_read", "grpc_send", "proxy_read")
)


@pytest.fixture
def nginx(hannan):
    return Nginx(hannan)


def remove_directive(name):
    block, count = re.subn(rf"^ *{name} .*\n", "", DOCUMENTED_BLOCK, flags=re.MULTILINE)
    assert count
    return block


def get_seat_environment(nginx, server, seat):
    return {
        "HANNAN_SERVER": nginx.address,
        "HANNAN_TLS_CA": str(nginx.certificate),
        "HANNAN_TOKEN_FILE": str(server.token_directory / f"seat-{seat}"),
    }


def fetch_url(nginx, url, token=""):
    """Returns the status and the body."""
    tls = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=nginx.certificate))
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), tls)
    request = urllib.request.Request(url, headers={"Authorization": f"Bearer {token}"})
    try:
        reply = opener.open(request, timeout=TIMEOUT_SECONDS)
    except urllib.error.HTTPError as error:
        reply = error
    with reply:
        return reply.status, reply.read().decode()


def test_a_stream_outlasts_the_default_timeouts_and_body_limit(hannan, nginx):
    server = hannan.serve(LARGE_SPEC, "--public-url", nginx.url)
    nginx.start(server, http_directives=SHORT_TIMEOUTS)
    agents = [hannan.start("agent", env=get_seat_environment(nginx, server, 0))]
    wait_until(lambda: server.read_events("joined"), "the first agent")
    time.sleep(1)
    agents.append(hannan.start("agent", env=get_seat_environment(nginx, server, 1)))
    for process in [*agents, server]:
        process.expect_success()
    assert server.read_events("disconnected") == []
    assert server.results.read_bytes() == hannan.play_match("simulate", LARGE_SPEC).read_bytes()
    assert f"hannan agent --server {nginx.address} --tls-ca system --token-file" in server.stdout


@pytest.mark.parametrize(
    ("directive", "agent_count"),
    [("client_max_body_size", 2), ("client_body_timeout", 1), ("grpc_read_timeout", 1)],
)
def test_nginx_cuts_the_stream_without_a_documented_directive(
    hannan, nginx, directive, agent_count
):
    server = hannan.serve(LARGE_SPEC, "--public-url", nginx.url)
    nginx.start(server, remove_directive(directive), SHORT_TIMEOUTS if agent_count == 1 else "")
    for seat in range(agent_count):
        hannan.start("agent", env=get_seat_environment(nginx, server, seat))
    wait_until(lambda: server.read_events("disconnected"), "nginx to cut a stream")


def test_the_operator_creates_and_downloads_a_match(hannan, nginx):
    server = hannan.serve_many("--public-url", nginx.url)
    nginx.start(server)
    spec = make_spec(players=[{"hosted": True, "count": 2}])
    path = hannan.write_file("match.yaml", json.dumps(spec))
    environment = get_seat_environment(nginx, server, 0)
    environment["HANNAN_TOKEN_FILE"] = str(server.token_directory / "operator")
    for arguments in [
        ("create", path, "--name", "m"),
        ("watch", "m"),
        ("download", "m", "--out", "copy"),
    ]:
        hannan.start(*arguments, env=environment).expect_success()
    expected = hannan.play_match("simulate", spec).read_bytes()
    assert Results(hannan.directory / "copy").read_bytes() == expected


def test_a_tournaments_links_and_commands_work_through_nginx(hannan, nginx, monkeypatch):
    write_roster(hannan, {"cpp": "", "python": ""})
    rules = {"roster": "roster.csv", "games": [SHORT_SPEC]}
    server = start_tournament(hannan, rules, "--public-url", f"{nginx.url}/")
    wait_for_entrant_tokens(server)
    nginx.start(server)
    links = re.findall(r"(\S+)/#token=(\S+)", server.stdout)
    assert [url for url, _ in links] == [nginx.url] * 2
    for url, token in links:
        status, text = fetch_url(nginx, f"{url}/api/leaderboard", token)
        assert (status, "python" in text) == (200, True)
    assert fetch_url(nginx, f"{nginx.url}/api/leaderboard")[0] == 401
    assert fetch_url(nginx, nginx.url) == fetch_url(nginx, f"{nginx.url}/")
    assert fetch_url(nginx, f"{nginx.url}/metrics")[0] == 404
    assert server.fetch_metrics()["hannan_rounds_total"] == 0

    monkeypatch.setenv("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", str(nginx.certificate))
    rows = Results(server.token_directory).read_rows("entrants.csv")
    commands = {row["name"]: row["command"] for row in rows}
    agent = hannan.start("agent", env=dict(re.findall(r"(\w+)=(\S+)", commands["cpp"])))
    (ROOT / "examples/python/hedge.py").copy(hannan.directory / "agent.py")
    command = commands["python"].replace("python3", sys.executable)
    subprocess.run(command, shell=True, cwd=hannan.directory, check=True, timeout=TIMEOUT_SECONDS)
    agent.expect_success()
    standings = server.expect_success().results.read_rows("leaderboard.csv")
    assert [(row["matches"], row["faults"]) for row in standings] == [("2", "0")] * 2


def test_a_person_is_invited_and_plays_under_the_path_prefix(hannan, nginx, browser):
    server = hannan.serve(DEMO_SPEC, "--public-url", nginx.url)
    nginx.start(server)
    link = wait_for_link(server)
    browser.open(wait_for_teacher_link(server))
    browser.wait_for_text(".invitations a", link)
    urls = browser.requests
    browser.open(link)
    press_button(browser, 1, '[data-action="0"]')
    browser.wait_for_text("#last h3", "Round 1")
    urls += browser.requests
    browser.open("about:blank")
    assert [url for url in urls if not url.startswith((f"{nginx.url}/", "data:"))] == []
    assert "Only this machine" not in server.stdout


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("https://games.example.org", "games.example.org:443 --tls-ca system"),
        ("http://[::1]/a/b", "[::1]:80 --token-file"),
    ],
)
def test_the_public_url_has_its_schemes_default_port(hannan, url, address):
    server = hannan.serve_many("--public-url", url)
    wait_until(lambda: "Start a match" in server.stdout, "the command")
    assert f"Live page: {url}/#token=" in server.stdout
    assert f"--server {address}" in server.stdout


@pytest.mark.parametrize(
    ("url", "phrase"),
    [
        ("games.example.org/hannan", "expected http[s]://HOST"),
        ("https://games.example.org:70000", "expected http[s]://HOST"),
        ("https://user@games.example.org", "expected http[s]://HOST"),
        ("https://games.example.org/a?b", "expected http[s]://HOST"),
        ("http://games.example.org", "--plaintext"),
    ],
)
def test_a_bad_public_url_is_refused(hannan, url, phrase):
    hannan.serve(make_spec(), "--public-url", url).expect_failure("--public-url", phrase)
